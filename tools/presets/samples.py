"""Turn labelled rows into training samples: a tokenised pair for each claim, with its labels."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tokenizers import Tokenizer

from groundwire.detectors.pairing import premise_for
from groundwire.models.encoders.backend import Floats, Ints, taking_text_whole
from groundwire.models.encoders.engine.cache import read_config
from groundwire.models.encoders.entailment import Pair
from groundwire.models.hub import ModelRef, checked_file
from groundwire.readers.benchmarks.public_sets import stable_share
from groundwire.recipes import Premise, Recipe
from groundwire.text.claims.claim import Claim
from groundwire.text.claims.wording import ADDED
from groundwire.text.ranges import Range, overlaps
from groundwire.training.labels import claims_of, labelled_bags, word_labels
from groundwire.types import Example

IGNORED = -1


@dataclass(frozen=True)
class Sample:
    pair: Pair
    ids: Ints
    token_labels: Floats
    """1 where hallucinated, 0, or IGNORED, as all tokens outside the claim are."""
    label: float
    family: tuple[str, int] | None = None
    """A right sentence shares it with its wrong twins: the answer's id, and the sentence's number."""

    @property
    def fingerprint(self) -> str:
        """Of its claim and label, which outlast a change in how evidence is worded."""
        return hashlib.sha256(f"{self.pair.hypothesis} {self.label >= 0.5}".encode()).hexdigest()[:10]


class SampleEncoder:
    def __init__(self, model: ModelRef, recipe: Recipe) -> None:
        self._tokenizer = taking_text_whole(Tokenizer.from_file(str(checked_file(model, "tokenizer.json"))))
        self._max_tokens, self._recipe = read_config(model)["max_position_embeddings"], recipe

    def of_example(self, example: Example, is_wanted: Callable[[Claim], bool] = lambda _: True) -> Iterator[Sample]:
        """Of the faithful claims, it keeps those that were mended, and the share that is the example's weight."""
        claims, notes = claims_of(example, with_absences=bool(self._recipe.absence_prior)), example.case.metadata or {}
        numbers = {place: number for number, place in enumerate(sorted({claim.place for claim in claims}))}

        def is_kept(claim: Claim) -> bool:
            return _share(claim) < example.weight or overlaps(claim.place, notes.get("mended", []))

        for bag, label in labelled_bags(example, claims, _own_place):
            # Of several sentences in a wrong answer, the label does not say which is wrong.
            kept = bag[: len(bag) == 1] if label >= 0.5 else filter(is_kept, bag)
            for premise in self._premises(list(filter(is_wanted, kept))):
                sample = self._sample(premise, example, label)
                if premise.claim.absent:
                    # The model is asked whether the matter is stated, which it is where the sentence is wrong.
                    yield replace(sample, label=1 - label, token_labels=np.full_like(sample.token_labels, IGNORED))
                elif label >= 0.5 or self._recipe.version == 1 or not _lacks_a_number(premise):
                    family = (notes["original"], numbers[premise.claim.place]) if "original" in notes else None
                    yield replace(sample, family=family)

    def _premises(self, claims: Sequence[Claim]) -> list[Premise]:
        found = (
            premise_for(claim, self._recipe, lambda pair: len(self._tokenizer.encode(*pair)) <= self._max_tokens)
            for claim in claims
        )
        return [item for item in found if isinstance(item, Premise)]

    def _sample(self, premise: Premise, example: Example, label: float) -> Sample:
        encoding, offsets = self._tokenizer.encode(*premise.pair), premise.claim.wording.offsets
        last_characters = {
            token: (at, at + 1)
            for token, (part, (_, end)) in enumerate(zip(encoding.sequence_ids, encoding.offsets, strict=True))
            if part == 1 and (at := offsets[min(end, len(offsets)) - 1]) != ADDED
        }
        token_labels = np.full(len(encoding), IGNORED, np.float32)
        if known := word_labels(example, last_characters.values()):
            token_labels[list(last_characters)] = known
        return Sample(premise.pair, np.array(encoding.ids, np.int64), token_labels, label)


def _own_place(claim: Claim) -> list[Range]:
    """A piece of a very long sentence is not blamed for another piece's error."""
    return [claim.place if claim.absent else claim.wording.place(0, len(claim.text)) or claim.place]


def _share(claim: Claim) -> float:
    return stable_share(claim.text)


def _lacks_a_number(premise: Premise) -> bool:
    """Passing a number that the evidence does not show, however right, would teach the model to pass wrong ones."""
    shown = premise.claim.language.analyzer.keys_in(premise.text)
    figures = (term for term in premise.claim.own_terms if premise.claim.text[term.start].isdigit())
    return any(not term.found_in(shown) for term in figures)
