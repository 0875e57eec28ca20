"""A released recipe never changes, and a later one changes nothing for a checker that was saved before it."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from groundwire import Case, Checker, SetupError
from groundwire.detectors.pairing import read_claims
from groundwire.models.encoders.entailment import Reading
from groundwire.recipes import RECIPES
from groundwire.text.claims.parser import parse_answer
from groundwire.text.evidence.selection import Selection
from groundwire.text.sources.context import Context

DATA = Path(__file__).parents[1] / "data"
# Written by the released code. Never regenerate it: it stands for what users' heads were fitted on.
KEPT = [
    json.loads(line) | {"recipe": version}
    for version in (1, 2)
    for line in (DATA / f"recipe-format-{version}" / "cases.jsonl").read_bytes().splitlines()
]
(TINY,) = (DATA / "checker-format-2" / "checker").glob("model-*")
CASE = Case("Tours cost 9 pounds.", "Tours cost 6 pounds. The mill grinds rye.")
FIRST, LAST = "Tours cost 6 pounds.", "The mill grinds rye."


class PlaceReader:
    """Each token's state is its place in the hypothesis, so the features show which tokens were pooled."""

    def fits(self, pair):
        return True

    def read(self, pairs, layers=(), early=None):
        places = [np.array([word.span() for word in re.finditer(r"\w+|\S", pair.hypothesis)]) for pair in pairs]
        return [Reading(np.float32([0.5, 0, -1]), np.float32([7]), np.float32(one[:, :1]), one) for one in places]


@pytest.mark.parametrize("kept", KEPT, ids=lambda kept: f"{kept['recipe']}-{kept['id']}")
def test_a_recipe_gives_the_released_texts_and_features(kept):
    case, recipe = Case(**kept["case"]), RECIPES[kept["recipe"]]
    (sentence,) = parse_answer(case, Context(case.context))
    (read,) = read_claims(sentence.claims, recipe, PlaceReader())
    assert read.pair == (kept["premise"], kept["hypothesis"])
    assert recipe.whole_premise_text(read.claim) == kept["whole_premise"]
    features = recipe.features(read)
    assert features.signals == pytest.approx(kept["signals"], abs=1e-4)
    assert features.states == pytest.approx(kept["states"], abs=1e-4)
    assert [case.answer[start:end] for start, end in features.words] == kept["words"]
    assert list(features.word_features) == kept["word_features"]
    assert features.word_rows == pytest.approx(np.array(kept["word_rows"]), abs=1e-4)


@pytest.fixture
def release_recipe(monkeypatch):
    """Registers a later recipe, whose evidence is always the last unit, and gives its version."""

    def last_unit(claim):
        return Selection([len(claim.context.units) - 1], frozenset([0]))

    def release():
        version = max(RECIPES) + 1
        monkeypatch.setitem(RECIPES, version, replace(RECIPES[1], version=version, select_evidence=last_unit))
        return version

    return release


@pytest.fixture
def old(tmp_path):
    """A saved checker of recipe 1."""
    Checker.load(detector="entailment", model=TINY).save(tmp_path / "old")
    file = tmp_path / "old" / "checker.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"recipe": 1}, indent=1) + "\n")
    return tmp_path / "old"


def quoted(report):
    return [quote.text for quote in report.sentences[0].evidence]


def test_a_saved_checker_keeps_its_recipe(old, release_recipe, tmp_path):
    before = Checker.load(old).check(CASE)
    release_recipe()
    assert (Checker.load(old).check(CASE), quoted(before)) == (before, [FIRST])
    Checker.load(old).save(tmp_path / "again")
    assert (tmp_path / "again" / "checker.json").read_bytes() == (old / "checker.json").read_bytes()


@pytest.mark.parametrize("options", [{"threshold": 0.7}, {"detector": "entailment,directions=both"}])
def test_changing_an_option_keeps_the_recipe(old, release_recipe, options):
    before = Checker.load(old, **options).check(CASE)
    release_recipe()
    assert Checker.load(old, **options).check(CASE) == before


def test_saved_heads_keep_their_recipe(release_recipe):
    folder = DATA / "checker-format-4" / "checker"
    before = Checker.load(folder).check(CASE)
    release_recipe()
    assert (Checker.load(folder).check(CASE), quoted(before)) == (before, [FIRST])


def test_a_new_detector_takes_the_latest_recipe(old, release_recipe):
    release_recipe()
    before, after = Checker.load(old).check(CASE), Checker.load(detector="entailment", model=TINY).check(CASE)
    assert quoted(after) == [LAST]
    assert after.risk != before.risk
    assert after.checker.fingerprint != before.checker.fingerprint


def test_each_member_of_an_ensemble_keeps_its_own_recipe(old, release_recipe, tmp_path):
    release_recipe()
    new = f"entailment,name=new,model={TINY}"
    both = Checker.load(detector=[str(old), new])
    both.save(tmp_path / "both")
    report = Checker.load(tmp_path / "both").check(CASE)
    alone = {"entailment": Checker.load(old).check(CASE).risk, "new": Checker.load(detector=new).check(CASE).risk}
    assert report.sentences[0].scores == pytest.approx(alone, abs=1e-4)
    assert len(set(alone.values())) == 2
    assert report.checker.fingerprint == both.check(CASE).checker.fingerprint


def test_a_release_without_one_members_recipe_asks_for_an_upgrade(old, release_recipe, tmp_path):
    version = release_recipe()
    Checker.load(detector=[str(old), f"entailment,model={TINY}"]).save(tmp_path / "both")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SetupError, match="Upgrade"):
        patch.delitem(RECIPES, version)
        Checker.load(tmp_path / "both")


@pytest.mark.parametrize("recipe", [0, "1", None])
def test_a_recipe_that_never_was_is_refused(old, recipe):
    file = old / "checker.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"recipe": recipe}))
    with pytest.raises(SetupError, match="damaged"):
        Checker.load(old)


@pytest.mark.parametrize(("answer", "is_borrowed"), [("The deposit is 900 euros.", True), ("It is 900 euros.", False)])
def test_a_figure_from_a_sentence_on_another_matter_counts_as_a_neighbours(answer, is_borrowed):
    case = Case(answer, "Tenants pay a deposit of 300 euros. Rent comes to 900 euros.")
    (sentence,) = parse_answer(case, Context(case.context))
    (read,) = read_claims(sentence.claims, RECIPES[2], PlaceReader())
    assert RECIPES[2].features(read).signals["rival_numbers"] == is_borrowed
