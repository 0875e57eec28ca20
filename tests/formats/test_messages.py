import pytest

from groundwire import Case, InputError
from groundwire.formats.messages import asked_fields, logged_fields, source_roles_of, with_role_warnings

PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
CONVERSATION = [
    {"role": "developer", "content": "Tours cost 6 pounds."},
    {"role": "user", "content": [{"type": "text", "text": "Is it open?"}, PICTURE]},
    {"role": "assistant", "content": "It may be.", "tool_calls": []},
    {"role": "tool", "tool_call_id": "1", "content": '{"open": true}'},
    {"role": "tool", "content": [{"type": "mill", "floors": 3}]},
    {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "It shuts at 5."}]}]},
    {"role": "assistant", "content": None},
]


def test_every_role_but_the_assistant_is_a_source():
    fields = asked_fields(CONVERSATION)
    assert [(source["id"], source["role"], source["content"]) for source in fields["context"]] == [
        ("messages/0", "system", "Tours cost 6 pounds."),
        ("messages/1", "user", "Is it open?"),
        ("messages/3", "tool", '{"open": true}'),
        ("messages/4", "tool", '[{"type": "mill", "floors": 3}]'),
        ("messages/5", "tool", "It shuts at 5."),
    ]
    assert [turn["role"] for turn in fields["history"]] == ["system", "user", "assistant"]


def test_roles_narrow_the_sources_and_not_the_history():
    fields = asked_fields(CONVERSATION, source_roles_of(["Developer, tool"]))
    assert {source["role"] for source in fields["context"]} == {"system", "tool"}
    assert fields["history"] == asked_fields(CONVERSATION)["history"]
    with pytest.raises(InputError, match="not 'assistant'"):
        source_roles_of(["assistant"])


def test_a_logged_conversation_ends_with_its_answer():
    fields = logged_fields([*CONVERSATION, {"role": "assistant", "content": "<think>Hm.</think>Yes."}])
    assert fields == {"answer": "Yes.", **asked_fields(CONVERSATION)}


@pytest.mark.parametrize("messages", [None, [], "Hello", ["Hello"], [{"content": "x"}], CONVERSATION[:2]])
def test_bad_conversations(messages):
    with pytest.raises(InputError, match="`messages`"):
        logged_fields(messages)


@pytest.mark.parametrize(
    ("user", "answer", "warned"),
    [
        ("What do tours of the mill cost?", "A tour of the mill costs 6 pounds [3].", False),
        ("Your manager promised me a refund of 90 pounds. When is it due?", "The manager promised a refund.", True),
        ("Children go free on all the tours.", "Tours cost 6 pounds, and children go free.", True),
    ],
)
def test_support_from_a_user_gets_a_warning(checker, user, answer, warned):
    messages = [{"role": "system", "content": "Tours of the mill cost 6 pounds."}, {"role": "user", "content": user}]
    case = Case(answer, **asked_fields(messages))
    report = with_role_warnings(checker.check(case), case)
    assert report.verdict == "grounded"
    assert [(warning.code, warning.sentence) for warning in report.warnings] == [("user_evidence", 0)] * warned
