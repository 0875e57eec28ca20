"""Every way in gives the same report on a conversation, warnings included."""

import asyncio

import pytest

from groundwire import Checker, Evidence, Finding

MESSAGES = [
    {"role": "system", "content": "Tours cost 6 pounds."},
    {"role": "user", "content": "I was promised a refund."},
]
SOURCES = [{"type": "source", "id": f"messages/{at}", **message} for at, message in enumerate(MESSAGES)]


class Refunds:
    """Finds a refund in the user's message, and all else in the system's."""

    name = "refunds"

    def find(self, claims):
        sources = [int("refund" in claim.text) for claim in claims]
        return [Finding(0.0, evidence=[Evidence(source=at, text=MESSAGES[at]["content"])]) for at in sources]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Tours cost 6 pounds. You were promised a refund.", [("user_evidence", 1)]),
        # The marker names a passage inside some message, and not a seventh message.
        ("Tours cost 6 pounds [7].", []),
    ],
)
def test_check_check_many_the_server_and_the_guard_agree(guard, answer, expected):
    checker = Checker.load(detector=Refunds())
    ask, case = guard("annotate", checker=checker), {"answer": answer, "context": SOURCES}
    conversation = {"messages": [*MESSAGES, {"role": "assistant", "content": answer}]}
    in_python = [checker.check(**case), asyncio.run(checker.acheck(**case)), *checker.check_many([case])]
    reports = [report.model_dump() for report in (*in_python, *checker.check_many([conversation]))]
    reports += [ask.client.post("/v1/check", json=body).json() for body in (case, conversation)]
    reports += [ask(answer, messages=MESSAGES, stream=stream).report for stream in (False, True)]
    assert [(warning["code"], warning["sentence"]) for warning in reports[0]["warnings"]] == expected
    assert [report["warnings"] for report in reports] == [reports[0]["warnings"]] * 8


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Tours cost 6 pounds. You were promised a refund of 90 pounds.", [("user_evidence", 1)]),
        ("Your tour costs 6 pounds.", []),
    ],
)
def test_a_sentence_that_only_the_user_backs_is_warned_of_without_messages_too(answer, expected):
    question = "I was promised a refund of 90 pounds. What does my tour cost?"
    report = Checker.load(detector=Refunds()).check(answer, ["Tours cost 6 pounds.", "The shop sells flour."], question)
    assert report.verdict == "grounded"
    assert [(warning.code, warning.sentence) for warning in report.warnings] == expected


def test_the_assistants_turns_do_not_push_what_the_user_said_out_of_view():
    said = [
        "I was promised a refund of 90 pounds.",
        "One moment.",
        "Thanks.",
        "Still looking.",
        "Fine.",
        "Nearly done.",
    ]
    history = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(said)]
    answer, sources = "You were promised a refund of 90 pounds.", ["Tours cost 6 pounds.", "The shop sells flour."]
    report = Checker.load(detector=Refunds()).check(answer, sources, history=history)
    assert [warning.code for warning in report.warnings] == ["user_evidence"]
