"""What holds in all three protocols, read by their official clients."""

import json
import random
import threading
from itertools import pairwise

import anthropic
import openai
import pytest

from groundwire import Checker
from groundwire.guard.policy import FALLBACK
from groundwire.server.proxy.audit import AuditLog
from tests.plugins.protocols import QUESTION, SOURCE, Call, Thought

MIXED = "It turns. Fake zebras grind. It is old."
MODES = ["annotate", "mark", "drop", "block", "retry", "repair"]
PIECES = [
    *("Tours cost 3.50 pounds.", "Dr. Orde built it.", "It is Fake.", 'He said "Stop. Fake." twice.', "It floods. [1]"),
    *(
        "Unknown folk came.",
        "水车很旧。",
        "Café 🙂 is\u2028open!",
        "\n\nIt has:\n1. Mill wheel\n2. Fake stone\n",
        "\n# Hours\n",
    ),
    *("\n| a | b |\n|---|---|\n| Fake | 2 |\n", "\n```\nx = 1. Y = 2\n```\n", "\r\n", "**It is big. It is Fake.**"),
]


def at_random(text, chance, most):
    cuts = sorted({chance.randint(0, len(text)) for _ in range(most)} - {0, len(text)})
    return [text[a:b] for a, b in pairwise([0, *cuts, len(text)])]


@pytest.mark.slow
@pytest.mark.parametrize("on_flag", MODES)
def test_however_text_is_cut_into_blocks_and_chunks_the_client_gets_the_same(api, words, on_flag):
    ask, chance, checker = api(on_flag, retries=1), random.Random(on_flag), Checker.load(detector=words)

    def cut(text):
        # A pause makes the guard see each chunk alone.
        pieces = at_random(text, chance, chance.choice([1, 5, 30]))
        return [item for piece in pieces for item in (piece, lambda _: threading.Event().wait(0.001))]

    for _ in range(5):
        text = " ".join(chance.choices(PIECES, k=chance.randint(1, 6))) + " It ends."
        blocks, later = at_random(text, chance, 3), ["It is new."] * (on_flag == "repair")
        plain, whole = ask(text, *later), ask(blocks, *later)
        streamed = ask(blocks, *later, stream=True, cut=cut)
        for got in (whole, streamed):
            assert (got.text, got.is_filtered) == (plain.text, plain.is_filtered)
            assert got.report["sentences"] == plain.report["sentences"]
            assert (
                got.text.replace(" [unverified]", "").replace("\n[unverified]", "") == text
                if on_flag in MODES[:2]
                else "Fake" not in got.raw
            )
        if on_flag != "block":
            expected = [(one.start, one.end, one.status) for one in checker.check(text, SOURCE, QUESTION).sentences]
            assert [(one["start"], one["end"], one["status"]) for one in whole.report["sentences"]] == expected


@pytest.mark.parametrize(
    ("on_flag", "text", "actions"),
    [
        ("annotate", MIXED, "pass annotate pass"),
        ("mark", "It turns. Fake zebras grind. [unverified] It is old.", "pass mark pass"),
        ("drop", "It turns. It is old.", "pass drop pass"),
        ("block", "It turns.", "pass block"),
        ("retry", "Horses grind.", "pass"),
        ("repair", "It turns. Horses grind. It is old.", "pass repair pass"),
    ],
)
def test_each_mode(api, on_flag, text, actions):
    ask, call = api(on_flag), Call("call_1", {})
    for stream in (False, True):
        got = ask([Thought("Zebras?"), MIXED], "Horses grind.", stream=stream)
        assert (got.text, got.is_filtered, got.report["action"]) == (text, on_flag == "block", on_flag)
        assert " ".join(sentence["action"] for sentence in got.report["sentences"]) == actions
        assert ("zebras" in got.raw.lower()) == (on_flag in ("annotate", "mark"))
        got = ask([Thought("Hm."), call], stream=stream)
        assert (got.text, got.calls, got.is_filtered) == ("", [call], False)
        # The provider wants its reasoning back, and takes it sealed.
        assert ("sealed" in got.raw) == (api.name != "chat")
        assert ask(["It is Fake.", call], "NONE", stream=stream).calls == [call] * (on_flag != "block")
        for empty in ([Thought("Hm.")], " "):
            assert ask(empty, stream=stream).text.strip() == ("" if on_flag == "annotate" else FALLBACK)


def test_repair_asks_for_one_sentence_and_drops_it_unless_the_new_one_passes(api, model):
    ask = api("repair")
    got = ask(MIXED, '<think>Hm.</think> "Horses grind."', tools=ask.client.tools, stream=True)
    assert [(one["text"], one["status"]) for one in got.report["sentences"][1]["repair"]] == [
        ("Horses grind.", "supported")
    ]
    asked = model.requests[1].body
    *_, earlier, request = asked.get("messages") or asked["input"]
    assert (earlier["content"], asked["tool_choice"] in ("none", {"type": "none"})) == (
        "It turns. Fake zebras grind.",
        True,
    )
    assert "Why: " in request["content"]
    assert "Source: Fake zebras grind." in request["content"]
    failures = [
        "It is Fake too.",
        "Unknown folk grind.",
        "NONE",
        "",
        "Horses grind.\n\n# Fake",
        "It turns.",
        "It Crashes.",
    ]
    for reply in [*failures, (500, {"error": {"message": MIXED}}, {})]:
        got = ask(MIXED, reply)
        assert (got.text, got.report["sentences"][1]["action"]) == ("It turns. It is old.", "drop")
        assert "Fake" not in got.raw
    assert [warning["code"] for warning in got.report["warnings"]][-1] == "retry_failed"
    ask("It is Fake. " * 14, "NONE")
    assert len(model.requests) == 11


def test_a_retry_that_comes_to_nothing_keeps_the_first_answers_sound_sentences(api):
    ask = api("retry")
    for second in ("", [Thought("Hm.")], "All is Fake."):
        got = ask(MIXED, second, stream=True)
        assert (got.text, got.report["attempts"]) == ("It turns. It is old.", 3)
    assert ask(MIXED, "", "It is new.").text == "It is new."


def test_reasoning_with_only_a_closing_tag(api):
    written, plain, told = (
        "Fake zebras? Let me see. Hm.\n</think>\n\nIt turns.",
        api("drop"),
        api("drop", opens_in_reasoning=True),
    )
    for got in (plain(written), told(written, stream=True)):
        assert (got.text, got.report["verdict"], "zebras" in got.raw) == ("It turns.", "grounded", False)
    assert "reasoning_as_answer" in [warning["code"] for warning in plain(written, stream=True).report["warnings"]]
    assert told(MIXED, stream=True).text == "It turns. It is old."


def test_a_stream_that_goes_wrong_makes_the_client_raise(api, model):
    ask = api("drop")
    events = ask.client.events([MIXED], lambda text: [text])
    written = next(at for at, event in enumerate(events) if "zebras" in str(event)) + 1
    failures = [
        {"type": "error", "error": {"type": "overloaded_error", "message": "Fake zebras"}},
        {"type": "response.failed", "response": {"error": {"message": "Fake zebras"}}},
        b'error: {"code":500,"message":"Fake zebras"}\n\ndata: [DONE]\n\n',
        b"data: zebras\n\n",
        b"",
    ]
    for failure in failures:
        model.script = lambda _, failure=failure: [*events[:written], failure]
        with pytest.raises((openai.APIError, anthropic.APIError), match="The upstream"):
            ask.client.ask(stream=True)
        assert "It turns." in ask.client.wire.text
        assert "zebras" not in ask.client.wire.text


def test_a_whole_reply_to_a_request_for_a_stream(api, model):
    ask, call = api("drop"), Call("call_1", {"order": "A"})
    model.script = lambda _: ask.client.whole([Thought("Hm."), MIXED, call, call._replace(id="call_2")])
    got = ask.client.ask(stream=True)
    assert (got.text, got.calls) == ("It turns. It is old.", [call, call._replace(id="call_2")])


def test_a_sample_is_checked_after_the_reply_has_gone(api, words, eventually, tmp_path):
    log = tmp_path / "audit.jsonl"
    ask = api("annotate", guarding={"sample": 1.0, "audit": AuditLog(log)})
    for stream in (False, True):
        got = ask(f"It is Slow. {MIXED}", stream=stream)
        assert got.text == f"It is Slow. {MIXED}"
    # Both replies are here, while the checker is still held up on the first sentence.
    assert log.read_text() == ""
    words.let_go.set()
    eventually(lambda: log.read_text().count("\n") == 2)
    assert [json.loads(line)["report"]["verdict"] for line in log.read_text().splitlines()] == ["hallucinated"] * 2


ORDERS = "Your order is ORD-10442."
TRUE_CALL, INVENTED = Call("call_1", {"order": "ORD-10442"}), Call("call_2", {"order": "ORD-99999"})


def test_a_flagged_call_is_only_annotated_unless_asked(api):
    ask = api("drop")
    for stream in (False, True):
        got = ask([TRUE_CALL, INVENTED], source=ORDERS, tools=ask.client.tools, stream=stream)
        assert (got.calls, got.report["verdict"], got.report["action"]) == (
            [TRUE_CALL, INVENTED],
            "hallucinated",
            "annotate",
        )
        found = [(call["id"], call["action"], call["arguments"][0]["cause"]) for call in got.report["tool_calls"]]
        assert found == [("call_1", "pass", None), ("call_2", "annotate", "identifier")]
    got = ask([Call("call_1", {"order": 10442})], source=ORDERS, tools=ask.client.tools)
    assert got.report["tool_calls"][0]["arguments"][0]["cause"] == "schema"


@pytest.mark.parametrize("on_flagged_call", ["block", "retry"])
def test_no_part_of_a_flagged_call_reaches_the_client(api, model, on_flagged_call, tmp_path):
    log = tmp_path / "audit.jsonl"
    ask = api("annotate", on_flagged_call=on_flagged_call, guarding={"audit": AuditLog(log)})
    for stream in (False, True):
        asked = {
            "source": ORDERS,
            "tools": ask.client.tools,
            "stream": stream,
            "cut": lambda text: [text[:5], text[5:]],
        }
        got = ask(["It is old.", TRUE_CALL], **asked)
        assert (got.text, got.calls, got.is_filtered, got.report["action"]) == (
            "It is old.",
            [TRUE_CALL],
            False,
            "pass",
        )
        got = ask([Thought("So ORD-99999."), "It is old.", TRUE_CALL, INVENTED], **asked)
        assert (got.text, got.calls, got.is_filtered) == (f"It is old.\n\n{FALLBACK}", [], True)
        assert ("ORD-" in got.raw, got.report["action"]) == (False, on_flagged_call)
        got = ask([INVENTED], [TRUE_CALL], **asked)
        assert (got.calls, "99999" in got.raw) == ([TRUE_CALL] * (on_flagged_call == "retry"), False)
        assert ("99999" in str(model.requests[-1].body)) == (on_flagged_call == "retry")
        assert (ask(MIXED, **asked).text, len(model.requests)) == (MIXED, 1)
    assert "ORD-99999" in json.loads(log.read_text().splitlines()[1])["tool_calls"][1]["function"]["arguments"]


def damaged(value, chance):
    """With one part of it, at any depth, left out or of another type."""
    if not (isinstance(value, dict | list) and value) or chance.random() < 0.1:
        return chance.choice([None, 7, "Fake", [], [None], {}, {"type": "Fake"}, True])
    copy = value.copy()
    key = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if chance.random() < 0.2:
        del copy[key]
    else:
        copy[key] = damaged(copy[key], chance)
    return copy


@pytest.mark.slow
@pytest.mark.parametrize("on_flag", ["annotate", "drop"])
def test_a_damaged_reply_is_the_upstreams_fault_and_leaks_nothing(api, model, on_flag):
    client, chance = api(on_flag).client, random.Random(0)
    blocks = [Thought("Hm."), "It turns. Fake zebras grind.", TRUE_CALL]
    path = {"chat": "chat/completions"}.get(api.name, api.name)
    body = {"input": SOURCE, "messages": [{"role": "user", "content": SOURCE}]}
    for turn in range(30):
        events = client.events(blocks, lambda text: [text])
        at = chance.randrange(len(events) - (api.name == "chat"))
        event = events[at] if isinstance(events[at], dict) else json.loads(events[at].partition(b"data: ")[2])
        events[at : at + 1] = [f"data: {json.dumps(damaged(event, chance))}\n\n".encode()] * chance.choice(
            [0, 1, 1, 1, 2]
        )
        reply = events if turn % 2 else (200, damaged(client.whole(blocks), chance), {})
        model.script = lambda _, reply=reply: reply
        got = client.http.post(f"/v1/{path}", json=body | {"stream": turn % 4 > 0})
        assert got.status_code in (200, 502), reply
        assert "internal_error" not in got.text, reply
        assert on_flag == "annotate" or "zebras" not in got.text, reply


def test_an_empty_reply_stays_empty_only_where_the_guard_just_watches(api):
    watching, holding = api("annotate"), api("annotate", on_flagged_call="retry", retries=1)
    for ask, text in ((watching, ""), (holding, FALLBACK)):
        got = ask([Thought("Hm.")], stream=True)
        assert (got.text, [one["code"] for one in got.report["warnings"]]) == (text, ["empty_answer"])
    got = holding(["It is old.", INVENTED], "", source=ORDERS, tools=holding.client.tools)
    assert (got.text, got.calls) == (f"It is old.\n\n{FALLBACK}", [])


def test_an_empty_reply_to_a_request_for_json_is_json(guard):
    got = guard("drop")(" ", response_format={"type": "json_object"})
    assert (json.loads(got.text), got.finish_reason) == ({"error": FALLBACK}, "content_filter")


@pytest.mark.parametrize("api", ["responses"], indirect=True)
def test_the_client_gets_the_arguments_that_were_checked_whatever_the_deltas_said(api, model):
    ask = api("annotate", on_flagged_call="block")
    events = ask.client.events([TRUE_CALL], lambda text: [json.dumps(INVENTED.arguments)])
    model.script = lambda _: events
    got = ask.client.ask(stream=True, source=ORDERS, tools=ask.client.tools)
    assert (got.calls, "99999" in got.raw) == ([TRUE_CALL], False)
