"""Tuning with adapters, on a tiny random model."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from groundwire import InputError
from groundwire.checker import saving
from groundwire.models.encoders.engine.backend import OnnxBackend
from groundwire.models.encoders.entailment import EntailmentModel
from groundwire.models.encoders.transformers_backend import TransformersBackend
from groundwire.models.hub import AdaptedModel, ModelRef
from groundwire.models.pool import Runtime
from groundwire.recipes import RECIPES
from groundwire.text.claims.wording import Wording
from groundwire.training.heads.fit import train_verifier
from groundwire.training.synthetic.written import marked_example, written_rows
from tools.presets import presets, training
from tools.presets.__main__ import tuned_model, with_heads
from tools.presets.network import Network
from tools.presets.pairs import written_answers
from tools.presets.presets import Preset, tuned_adapter
from tools.presets.public_sets import corrected
from tools.presets.records import varied_record_rows
from tools.presets.samples import IGNORED, SampleEncoder

NEEDS_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
ROWS = list(written_rows())[:60]
CPU = Runtime(dtype="float32")
DATA = Path(__file__).parents[1] / "data"


@pytest.fixture(scope="module")
def model(tiny_model):
    return ModelRef(str(tiny_model()))


def samples_of(model, *examples):
    encoder = SampleEncoder(model, RECIPES[1])
    return [sample for example in examples for sample in encoder.of_example(example)]


def mill(marked):
    return marked_example(marked, "The mill is old. Its wheel turns nine times.", task="t", group="g")


def tuned(model, checkpoint, rows=ROWS, runtime=CPU, progress=lambda *_: None, max_steps=None):
    preset = Preset(model, (0, 1, 2), frozen_layers=1, rank=4, learning_rate=1e-2, scale=1.0, max_steps=max_steps)
    return tuned_adapter(preset, samples_of(model, *rows) * 8, training.Checkpoint(checkpoint), runtime, progress)


def test_only_the_marked_words_tokens_are_labelled_wrong(model):
    right, wrong = samples_of(model, mill("The mill is quite old. The wheel turns {six} times."))
    assert (right.label, wrong.label) == (0, 1)
    assert set(right.token_labels) == {IGNORED, 0}
    tokenizer = OnnxBackend(model).tokenizer
    assert tokenizer.decode(wrong.ids[wrong.token_labels == 1].tolist()).replace(" ", "") == "six"


def test_a_wrong_answer_without_spans_blames_no_sentence_of_several(model):
    one, two = (
        mill(text).model_copy(update={"label": 1.0}) for text in ("The mill is new.", "The mill is new. It is red.")
    )
    assert [(sample.label, set(sample.token_labels)) for sample in samples_of(model, one, two)] == [(1, {IGNORED})]


def test_only_faithful_sentences_are_thinned_and_by_their_rows_weight(model):
    def row(number, weight):
        marked = f"The wheel turns {number} times. It is {{red {number}}}."
        return marked_example(marked, f"It has {number} cogs.", task="t", group="g").model_copy(
            update={"weight": weight}
        )

    rows = [row(first + step, weight) for weight, first in ((0.3, 100), (1, 200)) for step in range(100)]
    preset = Preset(model, (0,), frozen_layers=0, rank=1, learning_rate=1, scale=1)
    texts = " ".join(sample.pair.hypothesis for sample in presets.samples_of(preset, RECIPES[1], rows))
    counts = [len(re.findall(rf"{words}\d\d\b", texts)) for words in ("turns 1", "red 1", "turns 2", "red 2")]
    assert counts == [pytest.approx(30, abs=12), 100, 100, 100]


@pytest.mark.parametrize("device", ["onnx", "cpu", pytest.param("cuda", marks=NEEDS_CUDA)])
def test_a_merged_adapter_gives_what_the_network_learnt(model, device):
    """transformers is the oracle for the network's arithmetic."""
    torch.manual_seed(1)
    network = Network(model, (0, 2), frozen_layers=0, rank=4)
    samples = samples_of(model, mill("The mill is new."), mill("Its big wheel turns often, and it is very old."))
    pairs = [sample.pair for sample in samples]
    with torch.no_grad():
        for weights in (one for one in network.parameters() if one.requires_grad):
            weights.copy_((weights + 0.05 * torch.randn_like(weights)).half())
        expected = training.forward(network, samples).logits.numpy()

    def logits(model):
        backend = OnnxBackend(model) if device == "onnx" else TransformersBackend(model, device)
        return np.stack([reading.logits for reading in EntailmentModel("tiny", backend).read(pairs)])

    np.testing.assert_allclose(logits(AdaptedModel(model.name, adapter=network.adapter())), expected, atol=1e-3)
    assert np.abs(logits(model) - expected).max() > 0.05


def test_readings_in_bfloat16_are_near_the_engines_and_are_kept_apart(tiny_model, tmp_path):
    model = ModelRef(str(tiny_model(labels=("contradiction", "entailment", "neutral"))))
    adapted = AdaptedModel(model.name, adapter=tuned(model, tmp_path / "tuning.pt", ROWS[:20]))
    pairs = [sample.pair for sample in samples_of(model, *ROWS[:8])]
    rough, exact = (
        one.entailment(adapted).read(pairs, (1, 2))
        for one in (Runtime(keep_readings=True, dtype=dtype) for dtype in ("bfloat16", "float32"))
    )
    for part in ("logits", "summary", "states"):
        one, other = (np.concatenate([getattr(reading, part) for reading in found]) for found in (rough, exact))
        assert 1e-4 < np.linalg.norm(one - other) / np.linalg.norm(other) < 0.05


def test_a_scaled_adapter_takes_every_weight_part_of_the_way(model):
    network = Network(model, (0,), frozen_layers=0, rank=2)
    with torch.no_grad():
        for weights in network.parameters():
            weights.add_(1)
    whole, part = (network.adapter(scale).weights(lambda _: 0) for scale in (1.0, 0.25))
    for name in ("classifier.weight", "classifier.bias", "deberta.encoder.layer.0.output.LayerNorm.weight"):
        assert whole(name).all()
        np.testing.assert_array_equal(part(name), whole(name) / 4)


@pytest.mark.parametrize(
    "runtime",
    [CPU, Runtime(dtype="bfloat16"), pytest.param(Runtime("cuda"), marks=NEEDS_CUDA)],
    ids=["cpu", "bfloat16", "cuda"],
)
def test_tuning_lowers_the_error_and_leaves_frozen_layers_alone(model, runtime, tmp_path):
    adapter, samples = tuned(model, tmp_path / "tuning.pt", runtime=runtime), samples_of(model, *ROWS)

    def error(model):
        readings = CPU.entailment(model).read([sample.pair for sample in samples])
        wrong = np.array([1 - reading.probabilities[0] for reading in readings])
        return np.mean((wrong - [sample.label for sample in samples]) ** 2)

    assert error(AdaptedModel(model.name, adapter=adapter)) < 0.9 * error(model)
    assert {found[1] for name in adapter.changes if (found := re.search(r"layer\.(\d)", name))} == {"1", "2"}


def test_a_stopped_run_goes_on_to_the_same_adapter_and_refuses_other_rows(model, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_STEPS_PER_CHECKPOINT", 2)

    def stop(step, *_):
        if step == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tuned(model, tmp_path / "stopped.pt", progress=stop)
    steps = []
    resumed = tuned(model, tmp_path / "stopped.pt", progress=lambda step, *_: steps.append(step))
    assert steps[0] == 3
    assert resumed == tuned(model, tmp_path / "whole.pt")
    with pytest.raises(InputError, match="other rows"):
        tuned(model, tmp_path / "stopped.pt", ROWS[1:])


def test_a_pass_that_was_cut_short_can_be_taken_to_its_end(model, tmp_path):
    steps = []
    short = tuned(model, tmp_path / "cut.pt", progress=lambda *told: steps.append(told[:2]), max_steps=2)
    finished = tuned(model, tmp_path / "cut.pt", progress=lambda *told: steps.append(told[0]))
    assert steps[:3] == [(1, 2), (2, 2), 3]
    assert short != finished == tuned(model, tmp_path / "whole.pt")


def test_a_checkpoint_in_format_1_resumes_to_the_released_result_under_recipe_1(tmp_path, later_recipe, monkeypatch):
    def reply(said, question, *_):
        return Wording.added(f"{question} ") + said

    def yes_or_no(said, question, *_, **__):
        return reply(said, question) + Wording(".", (said.offsets[-1] + 1,))

    # A checkpoint goes on only with the samples that it began with, and the parser now words short replies otherwise.
    monkeypatch.setattr("groundwire.text.claims.parser.yes_or_no_claim", yes_or_no)
    monkeypatch.setattr("groundwire.text.claims.parser.short_answer_claim", reply)
    kept = DATA / "adapter-checkpoint-format-1"
    (folder,) = (DATA / "checker-format-2" / "checker").resolve().glob("model-*")
    preset = Preset(ModelRef(str(folder)), (0, 2), frozen_layers=1, rank=1, learning_rate=1e-2, scale=0.6)
    checkpoint, steps = training.Checkpoint(Path(shutil.copy(kept / "tuning.pt", tmp_path))), []
    encoder = SampleEncoder(preset.model, checkpoint.recipe)
    samples = [sample for row in written_rows([kept / "rows.txt"]) for sample in encoder.of_example(row)]
    adapter = tuned_adapter(preset, samples, checkpoint, CPU, lambda step, *_: steps.append(step))
    expected = load_file(kept / "adapter.safetensors")
    assert (steps, set(adapter.changes)) == ([3, 4, 5], set(expected))
    # The release also had a loss for talk, which moved no weight by half of one step.
    for name, change in expected.items():
        np.testing.assert_allclose(adapter.changes[name], change, atol=5e-3)
    assert training.Checkpoint(tmp_path / "tuning.pt").recipe is RECIPES[1]
    assert training.Checkpoint(tmp_path / "new.pt").recipe is later_recipe


def test_a_preset_keeps_its_adapter_when_it_is_saved_and_when_it_is_fitted_again(model, tmp_path):
    preset = Preset(model, (0, 1, 2), frozen_layers=1, rank=4, learning_rate=1e-2, scale=1.0)
    first = with_heads(*tuned_model(preset, ROWS[:20], tmp_path, CPU), ROWS, frozenset(), CPU)
    adapted = first.members[0].detector.adapted
    assert adapted.adapter.changes["classifier.bias"].all()
    saving.save(first, tmp_path / "checker")
    (opened,) = saving.load(str(tmp_path / "checker")).members
    assert opened.detector.adapted == adapted
    again = train_verifier(ROWS[5:], model, opened, CPU, lambda _: None)
    assert again.members[0].detector.adapted == adapted


def test_synthetic_weeks_are_labelled_by_their_days():
    """Each day that a claim names is looked up in its record."""
    days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
    weeks = [row for row in varied_record_rows(500) if "open" in row.case.context[0]]
    for row in weeks:
        holds = []
        for part in row.case.answer.split(", and "):
            named = [days.index(day) for day in re.findall(r"\w+day", part)] or [0, 6]
            start, end = (int(hour) % 12 + 12 * (half == "pm") for hour, half in re.findall(r"(\d+) ([ap]m)", part))
            stated = f"{start:02}:00-{end}:00"
            holds += [row.case.context[0]["open"].get(day) == stated for day in days[named[0] : named[-1] + 1]]
        assert row.hallucinated != all(holds), row
    assert 30 < sum(row.hallucinated for row in weeks) < 70


def written(tmp_path, count):
    """Each answer has a right sentence, and a second one with two wrong twins."""
    answer = "The mill is old. Its wheel turns {{{{{0}=>{1}|number}}}} times a {{{{day=>week|entity}}}}."
    sets = (
        f"[[set]]\ncontext = 'The old mill. The wheel turns {n} times daily.{' It is by the river.' * (n % 7)}'\n"
        f"[[set.answer]]\ntext = '{answer.format(n, n + 100)}'\n"
        for n in range(10, 10 + count)
    )
    (tmp_path / "mills.toml").write_text("".join(sets))
    return [row for one in written_answers(tmp_path) for row in (one.faithful, *one.twins)]


def test_a_sentence_is_learnt_in_one_batch_with_its_twins(model, tmp_path):
    samples = list({sample.pair: sample for sample in samples_of(model, *written(tmp_path, 40))}.values())
    _, steps = training._in_steps(samples)
    batches = [batch for step in steps for batch in step]
    assert sorted(sample.pair for batch in batches for sample in batch) == sorted(sample.pair for sample in samples)
    met = [(wrong, right) for batch in batches for wrong in batch for right in batch if training._is_twin(wrong, right)]
    # Only the end of a batch parts them.
    assert 80 - 2 * len(batches) <= len(met) <= 80
    assert len(met) > 40
    assert all("wheel" in right.pair.hypothesis and wrong.pair.premise == right.pair.premise for wrong, right in met)


def test_a_corrected_answer_teaches_its_mended_sentences_beside_the_wrong_ones(model):
    wrong = mill("The mill is {new}. It stands. The wheel turns nine times{ and sings}. {It was built by elves.}")
    errors = [(*span, right) for span, right in zip(wrong.spans, ["quite old", "", None], strict=True)]
    case = wrong.case.model_copy(update={"metadata": {"original": "mill", "errors": errors}})
    wrong = wrong.model_copy(update={"case": case, "weight": 0})
    right = corrected(wrong).model_copy(update={"weight": 0})
    assert right.case.answer == "The mill is quite old. It stands. The wheel turns nine times. It was built by elves."
    before, after = samples_of(model, wrong), samples_of(model, right)
    assert [sample.label for sample in (*before, *after)] == [1, 1, 1, 0, 0, 1]
    assert [sample.family for sample in before] == [sample.family for sample in after]


def test_int8_gives_nearly_the_networks_own_results_and_gradients(model):
    samples = samples_of(model, mill("The mill is new."), mill("Its big wheel turns often, and it is very old."))

    def run(network):
        logits = training.forward(network, samples).logits
        return logits, *torch.autograd.grad(logits[:, 0].sum(), network.layers[1].value.up)

    exact = run(network := Network(model, (0, 1, 2), frozen_layers=1, rank=4))
    with torch.compiler.set_stance("force_eager"):
        for own, rough in zip(exact, run(network.in_int8()), strict=True):
            assert 0 < (rough - own).norm() / own.norm() < 0.1
