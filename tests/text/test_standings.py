"""What the model is told beside each figure, against plain sorting."""

import random
import re

import pytest

from groundwire.recipes import latest_recipe
from groundwire.text.claims.parser import parse_answer
from groundwire.text.sources.context import Context
from groundwire.text.working.source_amounts import amounts_of
from groundwire.types import Case

NAMES = ["Alderly", "Corvo", "Dunmoor", "Farrow"]
RANKS = ["lowest", "second lowest", "second highest", "highest"]
LAYOUTS = {
    "sentences": lambda prices: " ".join(f"{name} charges ${price}." for name, price in prices.items()),
    "one list": lambda prices: f"Fees by firm: {', '.join(f'{name} ${price}' for name, price in prices.items())}.",
    "entries": lambda prices: "\n".join(f"- {name}: ${price} a year" for name, price in prices.items()),
    "table": lambda prices: "| Firm | Fee |\n|---|---|\n" + "\n".join(f"| {n} | ${p} |" for n, p in prices.items()),
    "records": lambda prices: [[{"name": name, "fee": f"${price}"} for name, price in prices.items()]],
}


def premise(answer, context, question=None):
    case = Case(answer, context, question)
    claim = parse_answer(case, Context(case.context))[-1].claims[0]
    return latest_recipe().premise_text(claim, latest_recipe().select_evidence(claim).units)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(4))
def test_each_figure_is_given_its_rank(layout, seed):
    prices = dict(zip(NAMES, random.Random(seed).sample(range(100, 900), 4), strict=True))
    shown = re.findall(r"\$(\d+) \(([a-z ]+)\)", premise("Corvo is the cheapest.", LAYOUTS[layout](prices)))
    assert {int(price): rank for price, rank in shown} == dict(zip(sorted(prices.values()), RANKS, strict=True))


@pytest.mark.parametrize(("weight", "side"), [("26 kg", "above"), ("23 kg", "equal to"), ("9000 g", "below")])
def test_a_limit_is_held_against_the_users_figure(weight, side):
    text = premise("Your bag flies free.", "Bags of up to 23 kg fly free.", f"My bag weighs {weight}. Is it free?")
    assert text == f"Bags of up to 23 kg ({weight} is {side} this) fly free."


YEARS = "| Region | 2023 | 2024 |\n|---|---|---|\n| North | 50 | 90 |\n| South | 30 | 40 |"


@pytest.mark.parametrize(
    ("answer", "context", "wanted"),
    [
        ("South had the highest figure in 2024.", YEARS, "40 (lower)"),
        ("South rose in 2024.", YEARS, "40 (higher)"),
        ("Oslo was warmer than Boston.", "Oslo was 5°C. Boston was 32°F.", "5°C (higher)"),
        ("South sold the most.", "Sales were $5m in North and $7m in South, for a total of $12m.", "$7m (higher)"),
        ("Profit rose.", "Profit was $388 million and $431 million in 2024 and 2023.", "$388 million (lower)"),
        (
            "The Drowse has the longer trial.",
            "Drowse has a 100-night trial. Fennick has a 365-night trial.",
            "night (lo",
        ),
        ("The fridge is below the limit.", "The fridge read 7°C. It must stay at most 5°C.", "7°C (above 5°C)"),
    ],
)
def test_a_figure_is_held_against_what_the_claim_compares(answer, context, wanted):
    assert wanted in premise(answer, context)


@pytest.mark.parametrize(
    ("answer", "context"),
    [
        ("Corvo charges $300.", "Alderly charges $200. Corvo charges $300."),
        ("The room is cheaper.", ["The room costs $120.", "A fine for parking is $60."]),
        ("Firm 7 is the dearest.", " ".join(f"Firm {number} charges ${100 + number}." for number in range(130))),
    ],
    ids=["no comparison", "unrelated sources", "only a part is read"],
)
def test_nothing_is_ranked_without_grounds(answer, context):
    assert "(" not in premise(answer, context)


def test_a_time_of_day_is_not_ranked_across_days():
    records = [[{"name": "Alderly", "made": "2024-03-05T18:00"}, {"name": "Corvo", "made": "2024-03-06T09:00"}]]
    assert not re.search(r"18:00 \(later\)|T \(", premise("Alderly was made earlier.", records))


def test_a_lead_in_stands_once_above_its_named_items():
    text = premise("Corvo has a spa.", "Hotels by the lake:\n- Alderly: a pool\n- Corvo: a spa")
    assert text == "Hotels by the lake: Alderly: a pool. | Corvo: a spa."


@pytest.mark.parametrize("rows", [(50, 90), (90, 50)])
def test_a_caption_scales_a_long_table_whichever_row_is_read_first(rows):
    table = "| Item | Sales |\n|---|---|\n" + "\n".join(f"| Line x{number} | {number} |" for number in range(100))
    context = Context([f"$ in millions\n\n{table}"])
    for row in rows:
        unit = next(at for at, one in enumerate(context.units) if f"x{row};" in one.wording)
        assert amounts_of(context, unit)[-1].value == row * 1_000_000
