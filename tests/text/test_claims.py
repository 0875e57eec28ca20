import pytest

from groundwire import Case
from groundwire.recipes.v1 import RECIPE
from groundwire.text.claims.parser import parse_answer
from groundwire.text.sources.context import Context

MILL = "The Orde mill was built in 1820. It grinds rye. Write to info@orde.example or see https://orde.example/visit."


def read(answer, context=MILL, **fields):
    case = Case(answer, context, **fields)
    return parse_answer(case, Context(case.context))


def hypotheses(answer, **fields):
    return [claim.wording.text for sentence in read(answer, **fields) for claim in sentence.claims]


@pytest.mark.parametrize(
    ("sentence", "status"),
    [
        ("I don't know.", "refusal"),
        ("Unfortunately, the provided context does not mention who owns the mill.", "refusal"),
        ("Sorry, I can’t find any information about tickets.", "refusal"),
        ("The price is not stated in the documents.", "refusal"),
        ("I'm sorry, the guide doesn't say whether dogs may come.", "refusal"),
        ("It isn't stated who owns it.", "refusal"),
        ("Thanks for asking!", "no_claim"),
        ("Absolutely, I'd love to help.", "no_claim"),
        ("I hope this helps.", "no_claim"),
        ("Would you like directions?", "no_claim"),
        ("Here are the main points:", "no_claim"),
        ("## Opening hours", "no_claim"),
    ],
)
def test_talk_needs_no_detector(sentence, status):
    assert [sentence.status for sentence in read(sentence)] == [status]


@pytest.mark.parametrize(
    "sentence",
    [
        "I don't know the price, but entry is free on Sundays.",
        "I don't know, probably on Friday.",
        "The documents don't say, so it must be free.",
        "I can't find why it burned down in 1907.",
        "Thanks for asking, the mill is haunted!",
        "Did you know that the mill is haunted?",
        "The mill is haunted, isn't it?",
        "Here are the tours, which are all free:",
        "Here are the hours of our prize-winning bakery:",
        "We do not share your personal data.",
        "We don't have internet access.",
        "I can't find the price and the mill is closed on Mondays.",
        "I don't know the price, the mill burned down.",
        "I can't help noticing the mill is free.",
        "It has 1820 windows and parking is not mentioned in the context.",
        "Of course it's free!",
        "Dogs: ✅",
        "Visits are free as follows:",
        "It grinds rye and here is the list:",
        "**Visits available**",
        "| Mill | 1820 euros |",
        "## Built in 1720",
        "I have booked your visit.",
        "We will help you today.",
        "It is free.",
        "Sure, it's free!",
        "Please bring cash.",
        "There is no parking.",
    ],
)
def test_a_claim_cannot_ride_along_with_talk(sentence):
    (sentence,) = read(sentence)
    assert sentence.status is None
    assert sentence.claims


@pytest.mark.parametrize(
    ("answer", "fields", "expected"),
    [
        ("Rye.", {"question": "What does it grind"}, ["What does it grind? Rye."]),
        ("No.", {"history": [{"role": "user", "content": "Hi there. Is it old?"}]}, ["It is not old."]),
        ("Sure!", {"question": "Is entry free?"}, ["Entry is free."]),
        ("Sure!", {"question": "Can you describe the mill?"}, []),
        ("**Rye**", {"question": "What does it grind?"}, ["What does it grind? Rye"]),
        ("It grinds oats.", {"question": "What does Orde Mill grind?"}, ["Orde Mill grinds oats."]),
        ("According to the documents, the **mill** is old [1].", {}, ["The mill is old."]),
        ("So, based on the context, the mill is old.", {}, ["So, the mill is old."]),
        ("Of course you can!", {"question": "Can I visit?"}, ["You can visit."]),
        ("I'm afraid not.", {"question": "Is it open?"}, ["It is not open."]),
        ("| Who | Allowed |\n|---|---|\n| Dogs | ❌ |", {}, ["Who: Dogs; Allowed: no"]),
        ("21. That is the price.", {}, ["21.", "That is the price."]),
        (">50% is rye.", {}, [">50% is rye."]),
        ("The range is [1, 2].", {}, ["The range is [1, 2]."]),
        ("It costs [21] euros.", {}, ["It costs [21] euros."]),
        ("Dangers:\n- Plain white rice with some carrots", {}, ["Dangers: Plain white rice with some carrots"]),
        ("## Vik Inn\nA room costs 9.", {"context": "Vik Inn is new."}, ["Vik Inn: A room costs 9."]),
        ("Not allowed:\n- Dogs", {}, ["Not allowed: Dogs"]),
        ("| Mill | Built |\n|---|---|\n| Orde | 1820 |", {}, ["Mill: Orde; Built: 1820"]),
    ],
)
def test_sentences_are_worded_to_stand_alone(answer, fields, expected):
    assert hypotheses(answer, **fields) == expected


def test_words_that_sound_like_a_no_are_kept_where_no_yes_or_no_was_asked_for():
    assert hypotheses("It is old. Wheels are false.", question="What of the wheels?")[-1].endswith("Wheels are false.")


def test_a_bare_yes_with_no_question_is_unchecked():
    assert [sentence.status for sentence in read("Yes.")] == ["unchecked"]


@pytest.mark.parametrize(
    ("answer", "missing"),
    [
        ("See https://orde.example/visit.", []),
        ("See [the page](https://orde.example/visit/).", []),
        ("See https://orde.example/vis.", ["https://orde.example/vis"]),
        ("See [the page](https://orde.example/visit/now).", ["https://orde.example/visit/now"]),
        ("See http://orde.example/visit.", ["http://orde.example/visit"]),
        ("See orde.example/visit or https://orde.example.", []),
        ("Write to INFO@orde.example.", []),
        ("Write to fo@orde.example.", ["fo@orde.example"]),
        ("Let me know at help@orde.example!", ["help@orde.example"]),
        ("Your booking is ORD-4471.", ["ORD-4471"]),
        ("Call 555-010-2233.", ["555-010-2233"]),
        ("It is a 10-minute walk from the 4.5-star inn, shut since COVID-19.", []),
    ],
)
def test_addresses_and_identifiers_must_stand_in_a_source(answer, missing):
    assert [answer[start:end] for sentence in read(answer) for start, end in sentence.missing_literals] == missing


@pytest.mark.parametrize(
    ("literal", "source", "found"),
    [
        ("SAVE200", "Use SAVE200.", True),
        ("SAVE200", "Use save200 or SAVE2000.", False),
        ("555-123-4567", "Ring +1 (555) 123 4567.", True),
        ("555-123-4567", "Ring 9555-123-4567.", False),
    ],
)
def test_near_misses_are_misses(literal, source, found):
    assert (not read(f"Use {literal} now.", source)[0].missing_literals) is found


def test_a_sources_list_item_is_read_with_its_lead_in():
    assert "Myths: Dogs may enter." in evidence_for(
        "Dogs may enter.", "Myths:\n- Cats fly.\n- Dogs may enter."
    ).replace("Cats fly. ", "")


@pytest.mark.parametrize(("code", "status"), [("pip  install mill", "supported"), ("pip install mil", "unchecked")])
def test_code_must_stand_in_a_source(code, status):
    assert [sentence.status for sentence in read(f"```sh\n{code}\n```", "Run pip install mill now.")] == [status]


def test_citation_markers_name_sources_by_number_or_id():
    sources = ["A.", {"type": "source", "id": "doc-7", "content": "B."}]
    (sentence,) = read("The mill [sic] is old [1, 2][doc-7] [3] [doc-8].", sources)
    found = [(citation.name, citation.source) for citation in sentence.citations]
    assert found == [("1", 0), ("2", 1), ("doc-7", 1), ("3", None), ("doc-8", None)]


def evidence_for(answer, context):
    claim = read(answer, context)[0].claims[0]
    return RECIPE.premise_text(claim, RECIPE.select_evidence(claim).units)


FILLER = " ".join(f"Field {number} was ploughed and then left fallow." for number in range(200))


def test_evidence_is_found_in_a_long_source_with_what_its_pronoun_means():
    text = f"{FILLER} The Orde mill was built in 1820. It grinds rye for local bakers. {FILLER}"
    evidence = evidence_for("Bakers get rye from there.", [text])
    assert "The Orde mill was built in 1820. It grinds rye for local bakers." in evidence
    assert len(evidence.split()) < 120


def test_unrelated_sources_leave_the_evidence_as_it_was():
    others = [FILLER, "The club was built up over years.", {"name": "Vik Inn", "rooms": 4}]
    assert evidence_for("The Orde mill was built in 1820.", [*others, MILL]) == evidence_for(
        "The Orde mill was built in 1820.", [MILL]
    )


def test_a_source_that_alone_states_a_point_is_kept():
    claim = read(
        "The Orde mill was built in 1820 and grinds rye. Dogs are allowed.", [MILL, FILLER, "Dogs are allowed inside."]
    )[1].claims[0]
    assert "Dogs are allowed inside." in RECIPE.premise_text(claim, RECIPE.select_evidence(claim).units)


def test_another_record_of_the_same_kind_is_no_evidence():
    records = [{"name": "Vik Inn", "sauna": True}, {"name": "Holm Lodge", "sauna": False}]
    assert evidence_for("Holm Lodge has a sauna.", records) == "Name: Holm Lodge. Sauna: no."
