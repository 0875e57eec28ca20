"""What recipe 2 shows a model: owners, the subject's own fact beside a neighbour's, and the user's circumstances."""

import json
from random import Random

import pytest

from groundwire import Case
from groundwire.detectors.pairing import premise_for
from groundwire.recipes import RECIPES
from groundwire.text.claims.parser import parse_answer
from groundwire.text.sources.context import Context

FILLER = " ".join(f"Lantern {number} hangs over a quiet lane behind an orchard." for number in range(300, 320))


def premise(answer, sources, question=None, **more):
    case = Case(answer, sources, question, **more)
    claim = parse_answer(case, Context(case.context))[-1].claims[0]
    return premise_for(claim, RECIPES[2], lambda _: True)


@pytest.mark.parametrize(
    ("source", "owners"),
    [
        ("# Mill\n## Tours\nDaily.\n## Shop\n### Flour\nSold by weight.", ("Mill", "Shop", "Flour")),
        ("Visiting the mill\n\nTours run daily.", ("Visiting the mill",)),
        ("Ana: Not today.\nBo: Fine. I will go.", ("Bo",)),
        ("[00:12] Ana Ruiz: Fine. I will go.", ("Ana Ruiz",)),
        ("Ana: Not today.\nThe meeting ended.", ()),
        ("Starter: $5. Two seats. Team: $15. Ten seats.", ("Team",)),
        ("Daybreak, $14: light. From Peru. Foundry, $12: dark. From Java.", ("Foundry, $12",)),
        ("Starter: $5. Team: $15. Both are billed yearly.", ()),
        ("Day: 500 mg. Adults: two.\nNight: 650 mg. Adults: one.", ("Night",)),
        ("Bo: Hi.\nAna: Hello.\nBo: Right. Plan: I will fix it.", ("Bo",)),
        ("Ana (Thu 4:40pm): Fine. I will go.", ("Ana (Thu 4:40pm)",)),
        ("Bo:\nFine.\nI will go.", ("Bo",)),
        ("4.2.0: Adds a filter.\n4.1.3: Mends sorting. Drops a flag.", ("4.1.3",)),
        ("From: Ana\nTo: Bo\n\nWell?\n\nFrom: Bo <bo@example.com>\nTo: Ana\n\nI will go.", ("From Bo",)),
        ("To: Ana | From: Bo | Re: fair\nI will go.", ("From Bo",)),
        ("Compact\nHolds 6 kg.\n\nFamily\nHolds 9 kg. Price: $549.", ("Family",)),
        ("Washers\n\nCompact\nHolds 6 kg.\n\nFamily\nHolds 9 kg.\n\nFitting is free.", ("Washers",)),
        ("Basic | $10 | 5 seats\nPro | $20 | 9 seats", ()),
        (f"Docs / Deploying\nskiff deploy builds {'and pushes ' * 7}the image.", ("Docs / Deploying",)),
        ("services:\n  mailer:\n    public: false\n  gateway:\n    public: true", ("services", "gateway")),
        ("- Tern\n  - Seats 4\n- Gull\n  - Seats 6", ("Gull",)),
        ("Boat: Tern\nSeats: 4\nHull: oak\n\nBoat: Gull\nSeats: 6\nHull: ash", ("Boat Gull",)),
        ("Tern: 4 seats\nGull: 6 seats\nSkua: 9 seats", ("Skua",)),
        ("Fares:\n\n| Boat | Fare |\n|---|---|\n| Tern | 4 |", ("Fares", "Tern")),
        ("boat,fare\nTern,4\nGull,5", ("Gull",)),
        ({"type": "source", "title": "Guide", "content": "# Tours\nDaily."}, ("Guide", "Tours")),
        ({"boats": [{"name": "Tern", "engine": {"electric": True}}]}, ("Tern", "engine")),
        ({"trips": [{"port": "Oban", "full": True}, {"port": "Mull", "full": False}]}, ("Mull",)),
        ({"trips": [{"fare": 4, "full": True}, {"fare": 5, "full": False}]}, ("trips 2",)),
    ],
)
def test_the_last_unit_has_all_that_it_stands_under(source, owners):
    assert Context([source]).units[-1].owners == owners


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            {"boats": [{"name": "Tern", "seats": 4, "sail": False, "crew": None}, {"name": "Gull", "sail": True}]},
            "boats - Tern: seats 4; sail: no; crew is not stated. | Gull: sail: yes.",
        ),
        (
            {"name": "Tern", "engine": {"electric": True}, "seats": 4},
            "name: Tern. engine: electric: yes. | Tern: seats 4.",
        ),
        ("boat,june,Q4,seats\nTern,9,8,4", "boat: Tern; june: 9; Q4: 8; seats 4."),
        ("Fleet\n\n| Boat | Seats |\n|---|---|\n| Tern | 4 |", "Fleet: boat: Tern; seats 4."),
    ],
)
def test_a_record_is_named_once_before_its_fields(source, text):
    assert premise("The Tern is roomy.", [source]).text == text


def test_a_speaker_is_named_even_where_their_words_hold_the_name():
    assert premise("Bo also sails.", [f"Al: Hello. {FILLER} I also sail."]).text.startswith("Al: ")


def as_sections(facts):
    return ["\n\n".join(f"## {name}\n{FILLER} The deposit is ${value}." for name, value in facts.items())]


def as_prose(facts):
    return [f"{name} is a cabin. {FILLER} The deposit is ${value}." for name, value in facts.items()]


def as_records(facts):
    return [json.dumps([{"name": name, "about": FILLER, "deposit": value} for name, value in facts.items()])]


@pytest.mark.parametrize("shaped", [as_sections, as_prose, as_records])
@pytest.mark.parametrize("seed", range(4))
def test_a_neighbours_value_brings_in_the_subjects_own(shaped, seed):
    random = Random(seed)
    facts = dict(zip(["Alder", "Bramble", "Cowslip", "Dunlin"], random.sample(range(41, 99), 4), strict=True))
    asked, neighbour = random.sample(list(facts), 2)
    named = premise(f"The deposit for {asked} is ${facts[neighbour]}.", shaped(facts))
    unnamed = premise(f"The deposit is ${facts[neighbour]}.", shaped(facts), f"What does {asked} need up front?")
    for found in (named, unnamed):
        assert str(facts[asked]) in found.text
        assert asked in found.text
        assert asked in found.claim.text


def test_a_heading_stands_beside_its_own_items():
    text = premise("Kayaks are free.", [f"## Free\n- Towels\n\n## Charged\n- Kayaks\n\n## Lanes\n{FILLER}"]).text
    assert "| Charged: Kayaks." in text


def test_evidence_is_found_under_other_words():
    sources = [f"{FILLER} Physicians examine youngsters. {FILLER}"]
    assert "Physicians examine" in premise("Doctors see kids.", sources).text


@pytest.mark.parametrize(
    ("question", "answer", "is_shown"),
    [
        ("I am a student. What do I pay?", "As a student, you pay half.", True),
        ("I am a student. What do I pay?", "A student can pay half of the fare.", False),
        ("Why is parking free?", "You can park for free.", False),
        ("How do I use my free parking?", "Your parking is free.", False),
    ],
)
def test_only_the_users_own_circumstances_are_shown(question, answer, is_shown):
    assert ("The user says" in premise(answer, ["Half fares need a card."], question).text) == is_shown


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("You get a locker.", "locker"),
        ("The 14 seats cost $378.", "378"),
        ("You are over the limit.", "14"),
    ],
)
def test_a_user_who_is_no_source_gives_no_circumstance_or_figure(answer, shown):
    turn = {"role": "user", "content": "I was promised a locker. I need 14 seats."}
    sources = ["A seat costs $27. The limit is at most 10 seats."]
    assert shown in premise(answer, sources, history=[turn]).text
    assert shown not in premise(answer, sources, history=[turn | {"is_source": False}]).text


def test_a_lead_in_stands_once_above_its_named_items():
    text = premise("Corvo has a spa.", ["Hotels by the lake:\n- Alderly: a pool\n- Corvo: a spa"]).text
    assert text == "Hotels by the lake: Alderly: a pool. | Corvo: a spa."


DISHES = {"soup": "Keeps for 4 days in the fridge.", "pie": "Keeps for 2 days in the fridge."}


@pytest.mark.parametrize(
    "sources",
    [
        ["\n".join(f"{name.title()}: Serves six. {fact}" for name, fact in DISHES.items())],
        [f"This {name} serves six. {fact}" for name, fact in DISHES.items()],
        ["In the fridge, the soup keeps for 4 days and the pie for 2 days."],
    ],
)
@pytest.mark.parametrize(
    ("question", "before"), [("Any tips for storing the soup?", ""), ("What shall I cook?", "## Soup\n\n")]
)
def test_an_unspoken_subject_joins_the_claim_and_not_the_evidence(sources, question, before):
    found = premise(f"{before}Leftovers will keep for 2 days if they are chilled well and covered.", sources, question)
    is_named = not before or sources[0].startswith("Soup:")
    assert ("soup: Leftovers" in found.claim.text.replace("Soup", "soup")) == is_named
    assert "4 days" in found.text
    assert "tips" not in found.text


@pytest.mark.parametrize("answer", ["The pie keeps for 2 days.", "Our kitchen closes at noon on public holidays."])
def test_a_claim_on_something_else_gets_no_subject(answer):
    sources = [*(f"{name.title()}: {fact}" for name, fact in DISHES.items()), "Our kitchen shuts at noon on holidays."]
    assert premise(f"Chill it well. {answer}", sources, "Any tips for storing the soup?").claim.text == answer


@pytest.mark.parametrize(
    ("source", "stated", "shown"),
    [
        ('{"fee": "48 GBP"}', "£48", "£48"),
        ('{"fee_eur": 48.5}', "€48.50", "€48.50"),
        ("city,hotel price\nLeeds,130\nRome,170", "£130", "£130"),
        ('{"city": "Leeds", "hotel_beds_left": 12}', "£12", "left 12"),
        ("The fee is 50p in Leeds.", "€0.50", "50p"),
        ('{"fee_cents": 4800}', "€48", "cents 4800"),
        ("The fee is £48 in all.", "48 GBP", "48 GBP"),
        ('{"fee": "48 GBP"}', "€48", "48 GBP"),
        ('{"fee": "48 GBP"}', "£49", "48 GBP"),
        ('{"fee": 48, "currency": "USD"}', "€48", "fee 48"),
        ("The fee covers 48 nights.", "£48", "covers 48 nights"),
    ],
)
def test_money_is_written_as_claimed_only_if_it_is_the_same(source, stated, shown):
    assert shown in premise(f"The fee for a hotel in Leeds is {stated}.", [source]).text


def test_a_bare_sum_takes_no_other_currency_than_another_source_names():
    assert "fee 48" in premise("The fee is €48.", [{"fee": 48}, "All our prices are in USD."]).text


@pytest.mark.parametrize("count", [8, 9])
def test_a_tools_results_are_counted_under_any_name(count):
    results = json.dumps([{"fare": 20 + number, "to": "Leeds"} for number in range(9)])
    assert ("exactly 9 results" in premise(f"I found {count} buses.", [results]).text) == (count == 9)


def test_a_count_in_words_is_no_sum_of_other_figures():
    gyms = "IronLeaf: 0.6 miles away, no pool.\nAquila: 1.8 miles away, has a pool.\nCorley: 1.1 miles away, no pool."
    facts = premise("Three of the gyms have a pool.", [gyms]).selection.facts
    assert [fact for fact in facts if fact.cause == "calculation"] == []


@pytest.mark.parametrize("stored", ["+14155550100", "415.555.0100", "(415)555-0100", "+14155550101"])
def test_a_phone_number_is_written_as_claimed_only_if_it_is_the_same(stored):
    text = premise("Call (415) 555-0100.", [{"phone": stored}]).text
    assert text.endswith(" (415) 555-0100.") == stored.endswith("0")


@pytest.mark.parametrize("stored", ["+44 415 555 0100", "ORD-4155550100", "https://acme.com/t/4155550100"])
def test_the_same_digits_in_something_else_stay_as_they_are(stored):
    assert stored in premise("Call (415) 555-0100.", [{"call": stored}]).text


def test_a_word_of_nothing_but_marks_has_a_key():
    sources = [f"{name.title()}: \uff9e {fact}" for name, fact in DISHES.items()]
    assert "4 days" in premise("It keeps for 2 days.", sources, "How do I store the soup?").text


@pytest.mark.parametrize("year", ["FY2019", "FY19"])
def test_a_fiscal_year_finds_its_years_fact(year):
    sources = [" ".join(f"In {one} we sold {one * 7 % 97} boats. {FILLER}" for one in range(2014, 2024))]
    assert "In 2019 we sold" in premise(f"We sold 500 boats in {year}.", sources).text
