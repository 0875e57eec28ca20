"""Each local detector against the same quantity worked out with plain transformers."""

import math

import pytest
import torch
import transformers

from groundwire import Case, Checker, SetupError

MINILM, T5 = "sentence-transformers/all-MiniLM-L6-v2", "google/flan-t5-small"
REFERENCE, ANSWER = "The mill opened in 1820.", "The mill is from 1820. It sells fish."


def whole(detector, model, answer=ANSWER, context=REFERENCE, **fields):
    (sentence,) = Checker.load(detector=detector, model=model, unit="answer").check(answer, context, **fields).sentences
    return sentence


def mean_pooled_cosine(model, one, other):
    tokenizer, network = (
        transformers.AutoTokenizer.from_pretrained(model),
        transformers.AutoModel.from_pretrained(model),
    )
    vectors = [network(**tokenizer(text, return_tensors="pt")).last_hidden_state.mean(1) for text in (one, other)]
    return torch.cosine_similarity(*vectors).item()


@pytest.mark.parametrize("labels", [("not_entailment", "entailment"), ("contradiction", "entailment", "neutral")])
def test_entailment_in_both_directions(tiny_model, labels):
    model = tiny_model("bert", labels)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(model)
    forward, backward = (
        1 - network(**tokenizer(*pair, return_tensors="pt", return_token_type_ids=True)).logits.softmax(1)[0, 1].item()
        for pair in ((REFERENCE, ANSWER), (ANSWER, REFERENCE))
    )
    expected = {"entailment": (forward + backward) / 2, "entailment.forward": forward, "entailment.backward": backward}
    assert whole("entailment,directions=both", model).scores == pytest.approx(expected, abs=1e-3)
    assert whole("entailment", model).risk == pytest.approx(forward, abs=1e-3)


def test_similarity_is_the_mean_cosine_distance_of_its_models(tiny_model, tmp_path):
    transformers.AutoModel.from_pretrained(tiny := tiny_model("bert")).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny).save_pretrained(tmp_path)
    distances = [1 - mean_pooled_cosine(model, ANSWER, REFERENCE) for model in (MINILM, tmp_path)]
    assert whole("similarity", None).risk == pytest.approx(distances[0], abs=1e-3)
    assert whole("similarity", [MINILM, tmp_path]).risk == pytest.approx(sum(distances) / 2, abs=1e-3)


def test_similarity_does_not_cut_a_long_text():
    sentence = whole("similarity", MINILM, REFERENCE * 60)
    assert (sentence.status, "more tokens" in sentence.reason) == ("unchecked", True)


def test_factuality_averages_unieval_over_sentences():
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(T5)
    doubts = []
    for claim in ("The mill is from 1820.", "It sells fish."):
        text = f"question: Is this claim consistent with the document? </s> claim: {claim} </s> document: {REFERENCE}"
        shares = network(**tokenizer(text, return_tensors="pt"), labels=torch.tensor([[0]])).logits[0, 0].softmax(0)
        yes, no = (shares[tokenizer(word).input_ids[0]].item() for word in ("Yes", "No"))
        doubts.append(no / (yes + no))
    assert whole("factuality", T5).risk == pytest.approx(sum(doubts) / 2, abs=1e-3)


@pytest.mark.parametrize(
    ("architecture", "opening"), [("chat", "<turn>user: Why?</s><turn>"), ("base", "Why?\n"), ("seq2seq", "Why?")]
)
def test_confidence_scores_the_given_answer(tiny_language_model, architecture, opening):
    model = tiny_language_model(architecture)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    prompt, answer = (tokenizer(text, return_tensors="pt").input_ids for text in (opening, "Zoë left at 9."))
    if architecture == "seq2seq":
        logits = transformers.AutoModelForSeq2SeqLM.from_pretrained(model)(prompt, labels=answer).logits[0]
    else:
        network = transformers.AutoModelForCausalLM.from_pretrained(model)
        logits = network(torch.cat([prompt, answer], 1)).logits[0, prompt.shape[1] - 1 : -1]
    tokens = torch.distributions.Categorical(logits=logits.detach())
    probabilities, entropies = tokens.log_prob(answer[0]).exp(), tokens.entropy()
    checker = Checker.load(detector="confidence,statistic=max_entropy", model=model)
    beside = [Case("Zoë left at 99.", prompt="Why?!") for _ in range(2)]
    *_, report = checker.check_many([*beside, Case("Zoë left at 9.", prompt="Why?")])
    assert report.sentences[0].scores == pytest.approx(
        {
            "confidence": 1 - math.exp(-entropies.max()),
            "confidence.mean_probability": probabilities.mean().item(),
            "confidence.min_probability": probabilities.min().item(),
            "confidence.mean_entropy": entropies.mean().item(),
            "confidence.max_entropy": entropies.max().item(),
        },
        abs=2e-4,
    )


def test_confidence_checks_what_fits_the_window_and_no_more(tiny_language_model):
    checker = Checker.load(detector="confidence", model=tiny_language_model("base", window=40))
    first, second = checker.check("The mill opened in 1820. It closed in 1900.", prompt="When?").sentences
    assert (first.risk is None, second.status) == (False, "unchecked")
    assert checker.check("It opened in 1820.", prompt="When? " * 9).verdict == "incomplete"


@pytest.mark.parametrize("detector", ["similarity", "factuality", "confidence", "consistency", "judge"])
def test_a_classifier_is_the_wrong_kind_of_model(tiny_model, detector):
    with pytest.raises(SetupError, match="is a classifier") as refused:
        Checker.load(detector=detector, model=tiny_model())
    assert refused.value.code == "wrong_model"


def test_a_language_tag_comes_first_and_is_not_scored(tiny_language_model):
    model = tiny_language_model("seq2seq")
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    prompt, labels = (tokenizer(text, return_tensors="pt").input_ids for text in ("Why?", "<turn>It rains."))
    logits = transformers.AutoModelForSeq2SeqLM.from_pretrained(model)(prompt, labels=labels).logits[0, 1:]
    scores = whole("confidence,first_token=<turn>", model, "It rains.", prompt="Why?").scores
    entropy = torch.distributions.Categorical(logits=logits).entropy().mean().item()
    assert scores["confidence.mean_entropy"] == pytest.approx(entropy, abs=2e-4)
