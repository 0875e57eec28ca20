"""The reader of talk, through the parser. None of these sentences is among its training rows."""

import re

import pytest

from groundwire import Case
from groundwire.text.claims.matters import matter_wording, matters_in
from groundwire.text.claims.parser import parse_answer
from groundwire.text.claims.tagger import TaggedWord
from groundwire.text.claims.talk import talk_of
from groundwire.text.claims.wording import Wording
from groundwire.text.languages.english import ENGLISH
from groundwire.text.languages.english.questions import short_answer_frame, yes_or_no_statement
from groundwire.text.sources.context import Context

MILL = "The Orde mill was built in 1820. It grinds rye. Parking costs 3 euros."


def last(answer, question=None):
    case = Case(answer, MILL, question)
    return parse_answer(case, Context(case.context))[-1]


def claims(answer, question=None):
    return [claim.text for claim in last(answer, question).claims]


@pytest.mark.parametrize(
    ("answer", "question", "status"),
    [
        ("I'm so sorry your kite got torn.", "My kite got torn. Is there a shop?", "no_claim"),
        ("Good morning!", "Good morning! Is there a shop?", "no_claim"),
        ("Thank you.", "Thank you, that is all.", "no_claim"),
        ("It's worth checking with the staff to be sure.", None, "no_claim"),
        ("Shall I tell you more about the tours?", None, "no_claim"),
        ("Have a lovely time at the mill!", None, "no_claim"),
        ("I can sketch a walking route if that would help.", None, "no_claim"),
        ("## Getting around", None, "no_claim"),
        ("| Grain | Price |", None, "no_claim"),
        ("No clue, I'm afraid.", "Who is the miller?", "refusal"),
        ("The leaflet only covers its history, so I can't tell you who works there.", None, "refusal"),
    ],
)
def test_talk(answer, question, status):
    assert last(answer, question).status == status


@pytest.mark.parametrize(
    "answer",
    [
        "**Entry: 9 euros**",
        "**Status: Demolished**",
        "## Free samples",
        "The October opening date is unchanged.",
        "Flour dust irritates, so rinse with saline.",
        "Groups of ten go free, so yours qualifies.",
        "I'm sorry to hear your wallet was stolen at the mill.",
        "I can't help with that, please ask Edda Voss in the shop.",
        "Danke, der Eintritt ist frei.",
        "Вход свободный",
        "Thanks! 水",
        f"Thank you so much{' and thank you again' * 60}, it is haunted.",
    ],
)
def test_claims_are_no_talk(answer):
    sentence = last(answer, "Tell me about the mill.")
    assert sentence.status is None
    assert sentence.claims[-1].text.split()[-1] in answer


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Thanks for asking, the mill grinds oats!", "The mill grinds oats."),
        ("Tours cost $1,200, so let me know if you need anything else.", "Tours cost $1,200."),
        ("The loft is steep, so check your own insurance terms.", "The loft is steep."),
        ("Would you like to join our free tasting?", "Our free tasting."),
        ("I don't know the hours, but the mill is haunted.", "The mill is haunted."),
        ("I don't think the mill is open in May.", "I don't think the mill is open in May."),
        ("**Parking: free**", "Parking: free"),
    ],
)
def test_talk_is_cut_from_a_claim_only_where_they_come_apart(answer, expected):
    assert claims(answer) == [expected]


@pytest.mark.parametrize(
    ("answer", "matters"),
    [
        ("The documents don't mention a gift shop.", ["a gift shop"]),
        ("It grinds rye, but I can't find who owns the mill.", ["who owns the mill"]),
        ("The sources don't mention that.", ["whether there is a café"]),
        ("It grinds rye. The sources don't mention that.", []),
        ("The leaflet gives no reason for that closure.", ["reason for that closure"]),
        ("The leaflet doesn't explain the closure.", ["an explanation of the closure"]),
        ("The miller didn't say when it will reopen.", ["when it will reopen"]),
        ("I don't know.", []),
        ("The sources do not cover the following:\n- Wheelchair ramps", ["Wheelchair ramps"]),
    ],
)
def test_what_the_sources_are_said_to_lack(answer, matters):
    absences = last(answer, "Is there a café?").absences
    assert [(claim.text, claim.absent) for claim in absences] == [(matter, True) for matter in matters]


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Can I bring my goat?", "Certainly, please do!", ["You can bring your goat."]),
        ("We come by bus. Does the mill shop sell flour?", "Sadly not.", ["The mill shop does not sell flour."]),
        ("True or false: the mill is new.", "False", ["The mill is not new."]),
        (None, "Is the wheel original? Of course!", ["The wheel is original."]),
        ("Is parking free?", "Yes, and the mill grinds rye.", ["Parking is free.", "The mill grinds rye."]),
        ("Is parking free?", "Yes, for members.", ["Parking is free, for members."]),
        ("Is parking free?", "No, parking is not free.", ["No, parking is not free."]),
        ("Is the mill old? Can I park?", "Yes.", ["The mill is old."]),
        ("Is parking free?", "No, because the council charges.", ["Parking is not free.", "The council charges."]),
        ("Open on Sundays?", "Nope.", ["Open on Sundays? No."]),
        ("Who built the mill?", "Edda Voss", ["Edda Voss built the mill."]),
        ("What is the nearest town?", "Orde.", ["The nearest town is Orde."]),
    ],
)
def test_a_short_reply_claims_what_was_asked(question, answer, expected):
    assert claims(answer, question) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("No [closing date] is shown on [your] ticket.", ["closing date on your ticket"]),
        ("No [ticket] prices are given for [the tower].", ["ticket prices for the tower"]),
        ("No [fee] is listed [for dogs].", ["fee for dogs"]),
        ("It doesn't list members-[only tours].", ["members-only tours"]),
        ("[Who it was sold to] isn't stated.", ["Who it was sold to"]),
        ("It gives neither [the age] nor [the height], or [the cost].", ["the age", "the height", "the cost"]),
    ],
)
def test_a_matter_is_whole_words_and_phrases_however_it_is_tagged(marked, expected):
    text, words = re.sub(r"[][]", "", marked), []
    for word in re.finditer(r"\w+", marked):
        opened, closed = (marked.count(sign, 0, word.start()) for sign in "[]")
        start = word.start() - opened - closed
        words.append(TaggedWord(start, start + len(word[0]), "absent" if opened > closed else "refusal", "claim", 0))
    sentence = Wording.of(text, 0, len(text))
    assert [matter_wording(sentence, one, ENGLISH).text for one in matters_in(text, words, ENGLISH)] == expected


@pytest.mark.parametrize(
    ("answer", "stands_alone"),
    [
        ("Edda: Mend the wheel", True),
        ("The miller mended the wheel.", True),
        ("Orde sells oat flour.", True),
        ("Close the sluice at dusk.", True),
        ("You get a stamped card.", True),
        ("A form signed by a parent.", False),
        ("The two oak gears in the loft.", False),
        ("About 40 sacks, if the river isn't low.", False),
        ("Edda: 40", False),
    ],
)
def test_only_an_opening_phrase_gets_the_question(answer, stands_alone):
    assert claims(answer, "What came up?") == [answer if stands_alone else f"What came up? {answer}"]


def test_any_piece_of_a_statement_marks_the_whole_reply():
    (claim,) = last("No.", "Can I park a van for 2.5 hours?").claims
    assert {claim.wording.place(at, at + 1) for at in range(len(claim.text))} == {(0, 2)}


def test_each_word_of_a_statement_points_at_the_reply():
    answer = "Good question. Sadly not."
    (claim,) = last(answer, "Is the mill open?").claims
    assert {answer[slice(*claim.wording.place(term.start, term.end))] for term in claim.terms} == {"Sadly not"}


@pytest.mark.parametrize(
    ("question", "subject", "expected"),
    [
        ("Am I too late?", "I", "You are not too late."),
        ("Do you ship to the US?", "you", "We do not ship to the US."),
        ("Isn't it free?", "it", ""),
        ("Is it old and can I visit?", "it", ""),
        ("Dogs swim, right?", None, "It is not true that Dogs swim."),
    ],
)
def test_a_no_as_a_statement(question, subject, expected):
    end = subject and question.index(f" {subject} ") + 1 + len(subject)
    assert yes_or_no_statement(question, end, False, True) == expected


@pytest.mark.parametrize("question", ["What is the mill called?", "What is the mill made of?", "Who did she marry?"])
def test_a_question_that_would_come_out_garbled_is_left_alone(question):
    assert short_answer_frame(question, "Orde") is None


def test_a_sentence_with_no_case():
    assert [talk_of(text) for text in ("I have no idea.", "…", "It is red.")] == ["refusal", "no_claim", None]


@pytest.mark.parametrize(
    ("answer", "question"),
    [
        ("You were promised a voucher of 35 euros.", "I was promised a voucher of 35 euros."),
        ("You were promised a voucher.", "I was promised a voucher."),
        ("Go to https://mill.example now.", None),
    ],
)
def test_an_address_or_a_bare_echo_is_a_claim(answer, question):
    assert claims(answer, question)
