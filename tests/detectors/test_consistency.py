import pytest

from groundwire import Checker

ANSWER = "Ada Voss was born in Leeds. Ada Voss died in 1950."
SAMPLES = ["Ada Voss was a painter, born in Leeds. She died in 1972.", "Born in Leeds, Ada Voss lived until 1988."]


def test_a_sentence_that_the_samples_contradict_is_flagged():
    first, second = Checker.load(detector="consistency").check(ANSWER, samples=SAMPLES).sentences
    assert (first.status, second.status, second.evidence) == ("supported", "unsupported", [])


def test_samples_are_drawn_with_the_prompt(endpoint):
    server = endpoint(lambda body: SAMPLES[body["seed"]])
    checker = Checker.load(detector="consistency,samples=2", model="writer", endpoint=server.url)
    drawn = checker.check(ANSWER, question="Who was Ada Voss?")
    assert drawn.sentences == checker.check(ANSWER, samples=SAMPLES).sentences
    assert [(body["messages"], body["temperature"]) for body in server.requests] == 2 * [
        ([{"role": "user", "content": "Who was Ada Voss?"}], 1)
    ]


@pytest.mark.parametrize(("replies", "risk"), [(["Yes", "No", "No", "No"], 0.75), (["Yes", "Eh", "Eh", "Eh"], None)])
def test_an_llm_votes_once_for_each_sample(endpoint, replies, risk):
    server = endpoint(lambda body: next(reply for n, reply in enumerate(replies) if f"#{n}" in str(body["messages"])))
    checker = Checker.load(detector="consistency,by=llm", model="judge", endpoint=server.url)
    assert checker.check("Ada died in 1950.", samples=[f"Text #{n}." for n in range(4)]).risk == risk


@pytest.mark.parametrize(("samples", "cause"), [(None, "no `samples`"), (["", " ", ANSWER + "\ud83d"], "empty")])
def test_with_no_samples_it_says_so(samples, cause):
    report = Checker.load(detector="consistency").check(ANSWER, samples=samples)
    assert (report.verdict, cause in report.sentences[0].reason) == ("incomplete", True)
