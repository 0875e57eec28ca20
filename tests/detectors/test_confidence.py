import math

import pytest

from groundwire import Checker


def token(text, probability, others=(), **fields):
    top = [{"token": word, "logprob": math.log(share)} for word, share in others]
    return {"token": text, "logprob": math.log(probability), "top_logprobs": top, **fields}


TOKENS = [token("It", 0.9), token(" rains.", 0.7), token(" It", 0.8), token(" snows", 0.1), token(".", 0.3)]
ANSWER = "It rains. It snows."
COMPLETION = {"tokens": [one["token"] for one in TOKENS], "token_logprobs": [one["logprob"] for one in TOKENS]}


def check(answer, logprobs, detector="confidence"):
    return Checker.load(detector=detector).check(answer, logprobs=logprobs)


@pytest.mark.parametrize(
    "logprobs",
    [
        TOKENS,
        {"content": TOKENS},
        COMPLETION,
        {"tokens": ["Echo", *COMPLETION["tokens"]], "token_logprobs": [None, *COMPLETION["token_logprobs"]]},
        [token("<think>It rains. It snows.</think>", 0.01), *TOKENS, token("</s>", 0.01)],
    ],
)
def test_each_sentence_is_scored_by_its_own_tokens(logprobs):
    report = check(ANSWER, logprobs)
    assert [(one.status, one.risk) for one in report.sentences] == [("supported", 0.2), ("unsupported", 0.6)]
    assert [span.text for span in report.sentences[1].spans] == ["snows."]
    assert [warning.code for warning in report.warnings] == ["no_sources"]


def test_a_character_may_span_tokens():
    halves = [token("\\xc3", 0.5, bytes=[0xC3]), token("\\xab", 0.25, bytes=[0xAB])]
    (sentence,) = check("Zoë left.", [token("Zo", 1), *halves, token(" left.", 1, bytes=None)]).sentences
    assert sentence.scores["confidence.mean_probability"] == 0.6875


def test_entropy_counts_what_is_not_listed_as_one_outcome():
    tokens = [token("It rains.", 0.5, [("It rains.", 0.5), ("No", 0.25)])]
    (sentence,) = check("It rains.", tokens, "confidence,statistic=mean_entropy").sentences
    assert sentence.scores["confidence.mean_entropy"] == pytest.approx(1.5 * math.log(2), abs=1e-4)


def test_the_sentinel_means_very_unlikely():
    assert check("It rains.", [{"token": "It rains.", "logprob": -9999.0}]).risk == 1


@pytest.mark.parametrize(
    ("logprobs", "detector", "cause"),
    [
        (None, "confidence", "no `logprobs`"),
        (TOKENS, "confidence,statistic=max_entropy", "top_logprobs"),
        (TOKENS[:3], "confidence", "do not spell"),
        ([-0.1, -0.2], "confidence", "not a list of tokens"),
        ([{"token": ANSWER, "logprob": 0.9}], "confidence", "up to 0"),
        ([{"token": ANSWER, "logprob": float("nan")}], "confidence", "up to 0"),
        ([{"token": ANSWER, "logprob": 0, "bytes": [300]}], "confidence", "bytes"),
    ],
)
def test_logprobs_that_cannot_be_used_leave_the_answer_unchecked(logprobs, detector, cause):
    report = check(ANSWER, logprobs, detector)
    assert report.verdict == "incomplete"
    assert cause in report.sentences[0].reason


def test_an_address_needs_no_source_where_none_is_read():
    assert check("Go to https://a.example now.", [token("Go to https://a.example now.", 0.9)]).verdict == "grounded"
