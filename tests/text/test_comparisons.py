"""Comparisons over generated tables, in every layout, against plain Python over the same rows."""

import json
import random
from itertools import pairwise

import pytest

from groundwire.text.claims.parser import parse_answer
from groundwire.text.evidence.selection import select_evidence
from groundwire.text.sources.context import Context
from groundwire.text.working.comparisons import comparison_facts, view
from groundwire.types import Case

NAMES = ["Alderly", "Brisket Pro", "Corvo", "Dunmoor", "Elvet 2", "Farrow"]
SEEDS = range(6)


def facts(answer, context, question=None, **fields):
    case = Case(answer, context, question, **fields)
    claim = parse_answer(case, Context(case.context))[-1].claims[0]
    return list(comparison_facts(claim, select_evidence(claim).units))


def outcomes(answer, context, question=None):
    return [fact.outcome for fact in facts(answer, context, question)]


def verdict(is_true):
    return ["right" if is_true else "wrong"]


def tents(seed):
    rng = random.Random(seed)
    names = rng.sample(NAMES, rng.randint(3, 5))
    prices, weights = rng.sample(range(90, 900), len(names)), rng.sample(range(11, 60), len(names))
    porches = [True, False, *(rng.random() < 0.5 for _ in names[2:])]
    return [
        {"name": name, "price": price, "weight": weight / 10, "porch": porch}
        for name, price, weight, porch in zip(names, prices, weights, porches, strict=True)
    ]


def grid(rows):
    body = [[row["name"], f"${row['price']}", f"{row['weight']} kg", "yes" if row["porch"] else "no"] for row in rows]
    return [["Tent", "Price", "Weight", "Porch"], *body]


def markdown(cells):
    return "\n".join(f"| {' | '.join(row)} |" for row in [cells[0], ["---"] * len(cells[0]), *cells[1:]])


def records(rows):
    return [{"name": r["name"], "price_usd": r["price"], "weight_kg": r["weight"], "porch": r["porch"]} for r in rows]


def sideways(rows):
    turned = [list(line) for line in zip(*grid(rows), strict=True)]
    return markdown([["", *turned[0][1:]], *turned[1:]])


TABLES = {
    "a tool's result": lambda rows: f"find_tents returned: {json.dumps(records(rows))}",
    "markdown": lambda rows: [markdown(grid(rows))],
    "transposed": lambda rows: [sideways(rows)],
    "csv": lambda rows: ["\n".join(map(",".join, grid(rows)))],
    "captioned csv": lambda rows: ["Query result\n" + "\n".join(map(",".join, grid(rows)))],
    "printed": lambda rows: ["\n".join(map(" | ".join, grid(rows)))],
    "array": lambda rows: [{"tents": records(rows)}],
    "json text": lambda rows: [json.dumps(records(rows), indent=1)],
    "keyed": lambda rows: [{"tents": {one.pop("name"): one for one in records(rows)}}],
    "a source each": records,
}
TEXTS = {
    "list": lambda rows: ["Tents:\n" + "\n".join(f"- {r['name']}: ${r['price']}, {r['weight']} kg" for r in rows)],
    "sections": lambda rows: [
        "\n".join(f"## {r['name']}\nPrice: ${r['price']}\nWeight: {r['weight']} kg\n" for r in rows)
    ],
    "prose": lambda rows: [" ".join(f"The {r['name']} costs ${r['price']} and weighs {r['weight']} kg." for r in rows)],
    "a page each": lambda rows: [f"{r['name']}\nIt costs ${r['price']}. It weighs {r['weight']} kg." for r in rows],
}


@pytest.mark.parametrize("layout", [*TABLES, *TEXTS])
@pytest.mark.parametrize(
    ("wording", "key", "place"),
    [
        ("{} is the cheapest.", "price", 0),
        ("The most expensive option is the {}.", "price", -1),
        ("The {} has the lowest weight.", "weight", 0),
        ("{} is the second heaviest.", "weight", -2),
    ],
)
def test_highest_and_lowest(layout, wording, key, place):
    for seed in SEEDS[:2]:
        rows = tents(seed)
        context, winner = (TABLES | TEXTS)[layout](rows), sorted(rows, key=lambda row: row[key])[place]
        for row in rows:
            (fact,) = facts(wording.format(row["name"]), context)
            assert [fact.outcome] == verdict(row is winner)
            assert winner["name"].lower() in fact.statement.lower()
            assert str(winner[key]).removesuffix(".0") in fact.statement


@pytest.mark.parametrize("layout", [*TABLES, *TEXTS])
def test_one_against_another(layout):
    for seed in SEEDS:
        first, second, *_ = rows = tents(seed)
        context = (TABLES | TEXTS)[layout](rows)
        cheaper = f"The {first['name']} is cheaper than the {second['name']}."
        heavier = f"{first['name']} weighs more than {second['name']}."
        assert outcomes(cheaper, context) == verdict(first["price"] < second["price"])
        assert outcomes(heavier, context) == verdict(first["weight"] > second["weight"])


@pytest.mark.parametrize("layout", TABLES)
def test_only_all_none_and_how_many(layout):
    for seed in SEEDS:
        rows, limit = tents(seed), 100 * random.Random(seed).randint(1, 9)
        context, size = TABLES[layout](rows), len(rows)
        porches, cheap = sum(row["porch"] for row in rows), sum(row["price"] < limit for row in rows)
        assert outcomes(f"Only the {rows[0]['name']} has a porch.", context) == verdict(porches == 1)
        assert outcomes(f"Two of the {size} have a porch.", context) == verdict(porches == 2)
        assert outcomes(f"Two of the {size} don't have a porch.", context) in (verdict(size - porches == 2), ["open"])
        assert outcomes(f"All of them cost under ${limit}.", context) == verdict(cheap == size)
        assert outcomes(f"None of them costs under ${limit}.", context) == verdict(cheap == 0)


@pytest.mark.parametrize("layout", TABLES)
def test_a_value_against_the_claims_limit(layout):
    for seed in SEEDS:
        rows = tents(seed)
        claim = f"The {rows[1]['name']} weighs under 3,050 g."
        assert outcomes(claim, TABLES[layout](rows)) == verdict(rows[1]["weight"] < 3.05)


@pytest.mark.parametrize("layout", TABLES)
def test_a_superlative_among_some(layout):
    for seed in SEEDS:
        rows = tents(seed)
        if len(some := [row for row in rows if row["porch"]]) > 1:
            winner = min(some, key=lambda row: row["price"])
            for row in some:
                claim = f"{row['name']} is the cheapest with a porch."
                assert outcomes(claim, TABLES[layout](rows)) == verdict(row is winner)


def statement(values, layout):
    years = [str(year) for year in range(2021, 2021 + len(values))]
    cells = [["", *years], ["Revenue", *(f"{value:,}" for value in values)], ["Staff costs", *["700"] * len(values)]]
    latest_first = [[row[0], *row[:0:-1]] for row in cells]
    return {
        "across": markdown(cells),
        "latest first": markdown(latest_first),
        "pasted": "\n".join(" ".join(row).strip() for row in latest_first),
        "down": markdown([["Year", "Revenue"], *zip(years, cells[1][1:], strict=True)]),
        "json": {"revenue": dict(zip(years, values, strict=True))},
    }[layout]


@pytest.mark.parametrize("layout", ["across", "latest first", "pasted", "down", "json"])
def test_trends(layout):
    for seed in SEEDS:
        values = random.Random(seed).sample(range(3000, 9000), 4)
        values = sorted(values) if seed % 3 == 0 else values
        context, rises = [statement(values, layout)], [before < after for before, after in pairwise(values)]
        for claim, is_true in {
            "Revenue rose every year.": all(rises),
            "Revenue fell between 2022 and 2024.": values[3] < values[1],
            "Revenue was highest in 2023.": max(values) == values[2],
        }.items():
            (fact,) = facts(claim, context)
            assert [fact.outcome] == verdict(is_true), claim


@pytest.mark.parametrize(
    "bands",
    [
        markdown(
            [["Weight", "Postage"], ["0-2 kg", "$4"], ["2-5 kg", "$7"], ["5-10 kg", "$12"], ["Over 10 kg", "$19"]]
        ),
        "Postage:\n- Up to 2 kg: $4\n- Up to 5 kg: $7\n- Up to 10 kg: $12\n- Over 10 kg: $19",
    ],
)
@pytest.mark.parametrize(("weight", "price"), [("1.5 kg", 4), ("3,200 g", 7), ("9 kg", 12), ("14 kg", 19)])
def test_the_band_of_the_users_figure(bands, weight, price):
    (fact,) = facts("Postage will be $7.", [bands], f"My parcel weighs {weight}. What will it cost?")
    assert (fact.outcome, fact.agrees) == ("open", price == 7)
    assert fact.statement.endswith("$7." if price == 7 else f"${price}, not $7.")


def leans(answer, context, question=None):
    return [fact.agrees for fact in facts(answer, context, question)]


@pytest.mark.parametrize(
    ("rule", "said", "holds"),
    [
        ("Bags may weigh up to 20 kg.", "My bag is 23 kg.", False),
        ("Bags may weigh up to 20 kg.", "My bag is 20 kg.", True),
        ("Bags may weigh up to 20 kg.", "My bag is 40 lb.", True),
        ({"max_bag_kg": 20}, "My bag is 23 kg.", False),
        ("A bag is free on fares over $50.", "My fare was $50.", False),
        ("A bag is free on fares of $50 or more.", "My fare was $50.", True),
    ],
)
def test_the_users_figure_against_a_limit(rule, said, holds):
    (asked,) = facts("Your bag qualifies.", [rule], said)
    (earlier,) = facts("Your bag qualifies.", [rule], "Is that fine?", history=[said])
    assert asked.statement == earlier.statement
    assert (asked.outcome, asked.agrees) == ("open", holds)
    assert leans("Your bag doesn't qualify.", [rule], said) == [not holds]


def test_what_comes_of_a_rule_needs_its_condition():
    for basket in (45, 55):
        case = (["Delivery is free on orders over $50."], f"My basket comes to ${basket}.")
        assert leans("You get free delivery.", *case) == [basket > 50]
        assert leans("You won't get free delivery.", *case) == [basket < 50]


def test_figures_of_two_units_in_one_claim():
    rule = ["Damage must be reported within 48 hours of delivery."]
    (fact,) = facts("Five days is within the 48 hours allowed.", rule, "It came five days ago.")
    assert (fact.agrees, fact.statement) == (False, "The user's five days is beyond the limit of 48 hours.")


def quotes(rows):
    """A paragraph for each, which names it only once."""
    told = "{name} has quoted for the job. Running costs are ${price} a year. It could start on {day} May."
    return ["\n\n".join(told.format(**row, day=3 + round(row["weight"] * 10) % 25) for row in rows)]


def test_one_paragraph_against_another():
    for seed in SEEDS:
        first, second, *_ = rows = tents(seed)
        ratio = first["price"] / second["price"]
        for wording, holds in (("higher than", ratio > 1), ("lower than", ratio < 1), ("more than twice", ratio > 2)):
            (fact,) = facts(f"{first['name']}'s running costs are {wording} {second['name']}'s.", quotes(rows))
            assert (fact.outcome, fact.agrees) == ("open", holds)
            assert fact.statement.startswith(f"Running costs: ${first['price']} for {first['name']} is ")
            assert fact.statement.endswith(f" ${second['price']} for {second['name']}.")


def test_figures_in_paragraphs_are_ranked():
    for seed in SEEDS:
        rows = tents(seed)
        low = min(rows, key=lambda row: row["price"])
        for row in rows:
            (fact,) = facts("It has the lowest running costs.", quotes(rows), f"What about {row['name']}?")
            assert fact.agrees == (row is low)
            assert f"{low['name']} (${low['price']}) is" in fact.statement


def test_the_subject_may_be_in_the_sentence_before():
    prices = {"House Blend": 12, "Kiamabara": 18, "Night Shift": 14}
    entries = ["\n\n".join(f"{name} is a fine roast. A 250 g bag costs ${price}." for name, price in prices.items())]
    for name, price in prices.items():
        answer = f"{name} is a fine roast. At ${price} it's the most expensive of the three coffees."
        assert leans(answer, entries) == [price == 18]


def test_each_comparison_of_a_sentence_has_its_own_fact():
    specs = ["The Swift Lite weighs 2.1 kg and costs $249. The Swift Pet weighs 2.8 kg and costs $299."]
    cheaper, heavier = facts("The Pet is cheaper but heavier.", specs, "Lite or Pet?")
    assert (cheaper.agrees, heavier.agrees) == (False, True)
    assert cheaper.statement == "$299 for Swift Pet is more than $249 for Swift Lite, so it is not cheaper."


def test_the_users_figure_meets_the_owner_that_the_claim_names():
    rows = tents(1)
    for row in rows:
        case = (TABLES["markdown"](rows), "I can carry 3.05 kg.")
        assert leans(f"The {row['name']} would be light enough.", *case) == [row["weight"] < 3.05]
        assert leans(f"The {row['name']} would be too heavy.", *case) == [row["weight"] > 3.05]


def test_the_users_date_against_the_sources():
    for day in (5, 19):
        case = (["The offer expires on 12 March."], f"We decide on {day} March.")
        assert leans("That is soon enough for the offer.", *case) == [day < 12]


def test_a_figure_against_a_limit_that_the_sources_set():
    rows = tents(2)
    context = [f"{markdown(grid(rows))}\n\nPacks may weigh up to 3.05 kg."]
    for row in rows:
        (fact,) = facts(f"The {row['name']} is under the weight limit.", context)
        assert fact.agrees == (row["weight"] < 3.05)
        assert fact.statement.endswith("the limit of 3.05 kg.")


def test_rows_are_ranked_by_their_growth():
    for seed in SEEDS:
        rng = random.Random(seed)
        sales = {name: (before := rng.randint(100, 900), before + rng.randint(1, 400)) for name in NAMES[:4]}
        cells = [["Region", "2025", "2024"], *([name, str(now), str(before)] for name, (before, now) in sales.items())]
        fastest = max(sales, key=lambda name: sales[name][1] / sales[name][0])
        for name in sales:
            (fact,) = (
                fact for fact in facts(f"{name} grew fastest.", [markdown(cells)]) if "fastest" in fact.statement
            )
            assert (f"{name} has the fastest growth" in fact.statement) == (name == fastest)


def test_a_quoted_figure_does_not_change_what_is_ranked():
    cycles = "Eco: 50 °C, 200 min\nGlass: 40 °C, 90 min\nQuick: 45 °C, 30 min"
    (fact,) = facts("Glass is the shortest, at 40 °C for 90 minutes.", [cycles])
    assert fact.outcome != "right"
    assert "30 min" in fact.statement


def test_a_range_and_a_total():
    rows = tents(0)
    prices, context = [row["price"] for row in rows], TABLES["array"](rows)
    (span,) = facts("Prices range from $10 to $950.", context)
    assert f"from ${min(prices)} " in span.statement
    assert f"to ${max(prices)} " in span.statement
    assert f"exactly {len(rows)} tents" in facts("There are nine tents.", context)[0].statement
    assert "exactly 3 colours" in facts("It comes in four colours.", [{"colours": ["red", "tan", "blue"]}])[0].statement


SHOP = [markdown([["Tent", "Price"], ["Alderly", "$100"], ["Corvo", "$200"], ["Dunmoor", "$300"], ["Total", "$600"]])]


@pytest.mark.parametrize(
    ("answer", "question"),
    [
        ("Corvo is the cheapest waterproof tent.", None),
        ("Corvo is the cheapest that would fit your family.", None),
        ("Corvo is not the cheapest.", None),
        ("Corvo is one of the cheapest.", None),
        ("After Alderly, Corvo is the cheapest.", None),
        ("Corvo is the cheapest.", "Corvo or Dunmoor?"),
        ("Corvo is the cheapest.", "I need room for 4 people."),
        ("Corvo is cheaper than Alderly per night.", None),
        ("Dunmoor is the most expensive.", None),
        ("Corvo is over $50 cheaper than Dunmoor.", None),
        ("Only Corvo is worth it.", None),
        ("Two tents cost under $400.", None),
    ],
)
def test_what_may_be_true_is_not_wrong(answer, question):
    assert "wrong" not in outcomes(answer, SHOP, question)


@pytest.mark.parametrize(
    "answer",
    [
        "Corvo costs $200.",
        "It is most likely in stock.",
        "Corvo needs at least a little care.",
        "Corvo only costs $200.",
        "Corvo comes with more pegs.",
    ],
)
def test_no_comparison(answer):
    assert facts(answer, SHOP) == []


def test_a_figure_that_only_the_claim_gives_stays_out_of_the_evidence():
    assert facts("At 17 kg, your bag is within the limit.", ["Bags may weigh up to 20 kg."]) == []
    assert leans("At 27 kg, your bag is within the limit.", ["Bags may weigh up to 20 kg."]) == [False]
    assert facts("Sales rose from $4m to $5m.", ["Sales were good."]) == []
    assert facts("Sales fell from $4m to $5m.", ["Sales were good."])[0].statement == "It rose from $4m to $5m."


def test_a_source_is_read_once_and_only_for_a_comparison(monkeypatch):
    read, within = [], view._within
    monkeypatch.setattr(view, "_within", lambda context, source: read.append(source) or within(context, source))
    case = Case("Corvo costs $200. Alderly is the cheapest. Dunmoor is the dearest.", SHOP)
    counts = []
    for sentence in parse_answer(case, Context(case.context)):
        list(comparison_facts(sentence.claims[0], select_evidence(sentence.claims[0]).units))
        counts.append(len(read))
    assert counts == [0, 1, 1]


def test_part_of_a_huge_table_decides_nothing():
    rows = [f"Item {number}x,${number + 5}" for number in range(4000)]
    assert facts("Item 7x is the most expensive.", ["\n".join(["name,price", *rows])]) == []


def test_scrambled_tables_and_claims_never_crash():
    rng = random.Random(0)
    cells = [
        "",
        "-",
        "0",
        "(5)",
        "-3%",
        "$1e9",
        "2024-13-45",
        "Q1",
        "May",
        "yes",
        "no",
        "1/2",
        "5-3",
        "a: b; c",
        "İ",
        "9" * 30,
    ]
    cells += ["Corvo", "Total", "2 kg", "3 ft", "€4", "12:30", "{0}", "٣", "up to 5 kg", "2023", "ſept 5"]
    words = [
        *cells,
        "the",
        "cheapest",
        "most",
        "only",
        "all",
        "of",
        "two",
        "rose",
        "every year",
        "than",
        "under",
        "more",
    ]
    for _ in range(150):
        table = [rng.choices(cells, k=3) for _ in range(rng.randint(2, 4))]
        layouts = [
            markdown(table),
            "\n".join(map(" | ".join, table)),
            "\n".join(f"- {': '.join(row)}" for row in table),
        ]
        source = rng.choice([*layouts, [dict(zip(table[0], row, strict=True)) for row in table], {"a": table}])
        case = Case(" ".join(rng.choices(words, k=7)), [source], " ".join(rng.choices(words, k=3)))
        context = Context(case.context)
        for claim in (claim for sentence in parse_answer(case, context) for claim in sentence.claims):
            for fact in comparison_facts(claim, range(len(context.units))):
                assert fact.statement
                assert 0 <= fact.place[0] <= fact.place[1] <= len(claim.text)
                assert set(fact.units) <= set(range(len(context.units)))
