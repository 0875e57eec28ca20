import random
from decimal import Decimal

import pytest

from groundwire.text.claims.parser import parse_answer
from groundwire.text.languages import DEFAULT_LANGUAGE
from groundwire.text.sources.context import Context
from groundwire.text.working.amounts import amounts_in
from groundwire.text.working.arithmetic import arithmetic_facts
from groundwire.text.working.source_amounts import amounts_of
from groundwire.types import Case

MILEAGE = "Driving is reimbursed at 60 cents a mile. Meals are covered up to $55 a day."
RESULTS = """(in millions of dollars)

| | 2025 | 2024 |
|---|---|---|
| Revenue | 4,830 | 4,200 |
| Research | 713 | 655 |
| Net loss | (45) | (30) |"""


def facts(answer, context, question=None):
    """Those of the answer's last sentence."""
    case = Case(answer, [context], question)
    claim = parse_answer(case, Context(case.sources()))[-1].claims[0]
    return list(arithmetic_facts(claim, [0]))


def outcomes(*case):
    return [fact.outcome for fact in facts(*case)]


@pytest.mark.parametrize(
    ("text", "value", "step", "unit", "per"),
    [
        ("about $1.2 million", "1200000", "100000", "$", ""),
        ("60 cents a mile", "0.6", "0.01", "¤", "mi"),
        ("2 hours 30 minutes", "150", "1", "min", ""),
        ("EUR 40/month", "40", "1", "€", "month"),
        ("three and a quarter hours", "3.25", "0.01", "h", ""),
        ("it fell to -5°C on March 3, 2024 at 9:30", "-5", "1", "°C", ""),
        ("63% a year ago", "63", "1", "%", ""),
    ],
)
def test_an_amount_has_its_type_and_precision(text, value, step, unit, per):
    (amount,) = amounts_in(text, DEFAULT_LANGUAGE)
    assert (amount.value, amount.step, amount.unit, amount.per) == (Decimal(value), Decimal(step), unit, per)


def test_keys_captions_and_brackets_are_read():
    context = Context([{"amount_cents": 1250}, RESULTS])
    assert amounts_of(context, 0)[0].value == Decimal("12.5")
    assert [amount.value for amount in amounts_of(context, len(context.units) - 1)] == [-45_000_000, -30_000_000]


@pytest.mark.parametrize(
    ("answer", "right", "wrong", "context", "question"),
    [
        ("You can claim @.", "$94.20", "$97.20", MILEAGE, "I drove 157 miles."),
        ("Revenue grew @.", "15%", "17%", RESULTS, None),
        ("Revenue was about @ in 2025.", "$4.8 billion", "$4.9 billion", RESULTS, None),
        ("Revenue was about @ in 2025.", "$4.8 billion", "$4.2 billion", RESULTS, None),
        ("Research took @ of revenue in 2025.", "14.8%", "14.2%", RESULTS, None),
        ("Churn is @.", "12.5%", "1.25%", {"churn_rate": 0.125}, None),
        ("The limit is about @.", "51 lb", "46 lb", "Bags may weigh 23 kg.", None),
        ("It comes to @ in total.", "£273", "£283", "Call-out is £60. Labour is £71 an hour.", "It takes 3 hours."),
        ("They total @.", "$1,146", "$1,164", "name,due_usd\nAda,310\nBo,425\nCy,411", None),
        ("They total @.", "1,146", "1,164", "Output\nname | due\nAda | 310\nBo | 425\nCy | 411", None),
        ("Students pay @.", "$272", "$323", "A pass is $340. Students get 20% off. Members get 5% off.", None),
    ],
)
def test_only_the_right_figure_is_right(answer, right, wrong, context, question):
    (fact,) = facts(answer.replace("@", right), context, question)
    assert fact.outcome == "right"
    assert right in fact.statement
    assert "right" not in outcomes(answer.replace("@", wrong), context, question)


def test_a_wrong_result_of_clear_operands_is_told_the_right_one():
    (fact,) = facts("For 150 miles you get $97.", MILEAGE, "I drove 150 miles.")
    assert fact.outcome == "wrong"
    assert fact.reason.endswith("$90, not $97.")


def test_written_sums_agree_with_python():
    draw = random.Random(0)
    for _ in range(40):
        a, b, c = (draw.randint(13, 99) for _ in range(3))
        formula = draw.choice(("{} * {} + {}", "({} + {}) * {}", "{} + {} * {}", "{} * ({} + {})")).format(a, b, c)
        context, value = f"The sizes are {a}, {b} and {c}.", eval(formula)
        written = formula.replace("*", "×")
        assert outcomes(f"So {written} = {value}.", context)[-1] == "right"
        assert outcomes(f"So {written} = {value + 1}.", context)[-1] == "wrong"


def test_a_right_sum_does_not_vouch_for_an_invented_operand():
    assert "right" not in outcomes("157 miles × $0.83 = $130.31", MILEAGE, "I drove 157 miles.")


def test_a_users_belief_does_not_replace_the_sources_rate():
    assert "right" not in outcomes("You get $130.31.", MILEAGE, "The rate is $0.83 a mile. I drove 157 miles.")


def test_an_earlier_result_is_an_operand_only_if_it_is_right():
    question = "I drove 157 miles."
    assert outcomes("Driving earns $94.20. With a day's meals, the total is $149.20.", MILEAGE, question) == ["right"]
    assert "right" not in outcomes("Driving earns $98.70. With meals, the total is $153.70.", MILEAGE, question)


def test_a_rise_is_not_called_a_fall():
    assert "right" not in outcomes("Revenue fell by $630 million.", RESULTS)


def test_a_quoted_figure_needs_no_working():
    assert facts("Meals are covered up to $55 a day.", MILEAGE) == []


def test_amounts_side_by_side_are_not_a_wrong_sum():
    answer = "Massage for 3 or 5 minutes, and wait 12 minutes."
    assert "wrong" not in outcomes(answer, "Massage it in for three to five minutes.")


def test_compound_growth_is_unworkable():
    assert outcomes("Compounded monthly, it grows to $1,647.01.", "It pays 5% on $1,000.") == ["unworkable"]


def test_odd_numbers_do_not_crash_it():
    draw = random.Random(1)
    pieces = "0 0% $0 -0 1/2 ½ 0.00 1e9 9999999999999 $5M 0k half to of - + × / = ( ) per 100 kg million ٣ , |"
    for _ in range(150):
        answer, context = (" ".join(draw.choices(pieces.split(), k=14)) for _ in range(2))
        facts(f"It is {answer}", f"{context}\n{context}", context)


def test_a_column_that_names_a_period_is_not_counted_in_it():
    context = Context(["| $ million | Q3 this year | Days late |\n|---|---|---|\n| Medical | 264 | 3 |"])
    assert [(amount.value, amount.unit) for amount in amounts_of(context, 1)] == [(264_000_000, "$"), (3, "day")]


PLANS = "Team plan: $27 a seat each month. Support add-on: $40 a month."


def follow_up(sentence):
    question = "We need 14 seats. What will the Team plan cost?"
    return facts(f"Your 14 seats come to $378 a month. {sentence}", PLANS, question)


@pytest.mark.parametrize(
    ("sentence", "right", "wrong"),
    [
        ("Adding $40 for support makes @ in total.", "$418", "$428"),
        ("With support, the total is @.", "$418", "$428"),
        ("That is @ a year.", "$4,536", "$4,356"),
    ],
)
def test_a_slip_is_corrected_from_the_answers_last_result(sentence, right, wrong):
    assert follow_up(sentence.replace("@", right))[-1].outcome == "right"
    fact = follow_up(sentence.replace("@", wrong))[-1]
    assert (fact.figure, right in fact.reason, fact.reason.endswith(f"not {wrong}.")) == (wrong, True, True)


def test_a_period_is_used_only_if_it_is_named_and_is_then_told():
    (fact,) = follow_up("Over a year, that is $4,536.")
    assert (fact.outcome, fact.statement) == ("right", "$378 a month comes to $4,536 per year.")
    assert "right" not in [fact.outcome for fact in follow_up("Support is $480.")]


def test_counts_in_unrelated_passages_are_not_multiplied():
    rules = "Occupancy is limited to two adults.\n\nBins go out on Mondays.\n\nA second violation costs $750."
    assert not [fact for fact in facts("Your fines come to $1,500.", rules) if "$1,500" in fact.statement]


def test_a_percentage_lends_its_unit_within_its_sentence():
    context = "Net retention was 109%, versus 117 a year ago."
    assert outcomes("Net retention has slid eight points.", context) == ["right"]


@pytest.mark.parametrize(
    ("answer", "right", "wrong", "context", "question"),
    [
        ("That comes to @.", "€34", "€37", "Each adult pays €6. Each student pays €5.", "For 4 adults and 2 students?"),
        ("You spent @ in total.", "$1,617", "$1,671", {"rent": 1150, "groceries": 342, "transport": 125}, None),
        ("You need @ more.", "600 points", "700 points", "Gold starts at 2000 points.", "I have 1400 points."),
        ("The pass saves you @.", "€14.80", "€12.80", "A trip costs €2.40. The pass is €62.", "I make 32 trips."),
        ("Use @ of water.", "400 ml", "430 ml", "Water should be 80% of the flour.", "I have 500 g of flour."),
        ("It comes to @.", "£276", "£296", "Camping is £23 per person.", "We are 4 people, for 3 nights."),
    ],
)
def test_bills_totals_and_gaps_are_worked_out(answer, right, wrong, context, question):
    assert outcomes(answer.replace("@", right), context, question) == ["right"]
    assert "right" not in outcomes(answer.replace("@", wrong), context, question)


def test_a_neighbours_figure_is_not_derived_by_chance():
    sizes = "| Size | vCPU | Memory |\n|---|---|---|\n| Medium | 2 | 2 GB |\n| Large | 4 | 4 GB |"
    assert facts("Medium has 4 GB of memory.", sizes) == []


@pytest.mark.parametrize(
    ("answer", "context", "statement"),
    [
        ("In 2025, revenue was $5.3 billion.", RESULTS, "Revenue, 2025: 4.83 billion is $4.83 billion."),
        (
            "Revenue was $4.2 billion in 2025.",
            RESULTS.replace("4,200", "4,213"),
            "Revenue, 2025: 4.83 billion is $4.83 billion.",
        ),
        ("The churn rate is 21%.", {"churn_rate": 0.181, "users": 400}, "Churn rate: 0.181 is 18.1%."),
        ("Bags may weigh 60 lb.", "Bags may weigh 23 kg.", "23 kg is 50.71 lb."),
        ("In 2025, revenue was over $3 billion.", RESULTS, None),
        ("Tours cost $9.", "Tours cost $6.00.", None),
    ],
)
def test_a_figure_in_another_scale_is_held_against_its_source(answer, context, statement):
    assert next((fact.statement for fact in facts(answer, context) if fact.agrees is False), None) == statement


def test_an_open_working_of_another_value_disagrees():
    (fact,) = facts("Revenue grew 17%.", RESULTS)
    assert (fact.outcome, fact.agrees) == ("open", False)
    assert fact.statement == "Revenue: from 4.2 billion (2024) to 4.83 billion (2025) is a rise of 15%."


def test_an_amount_in_prose_is_named_only_beside_its_like():
    (fact,) = facts("Students pay $272.", "The annual pass is $340. Students get 20% off. Members get 5% off.")
    assert fact.statement == "$340 less 20% (Students get) comes to $272."


@pytest.mark.parametrize(
    ("key", "unit"), [("second_class", ""), ("min_spend", ""), ("full_year", ""), ("eta_min", "min")]
)
def test_a_key_gives_a_unit_of_time_only_as_one(key, unit):
    assert amounts_of(Context([{key: 29}]), 0)[0].unit == unit


def test_a_currency_sign_goes_with_the_number_after_it():
    assert [(one.value, one.unit) for one in amounts_in("three $5 rewards", DEFAULT_LANGUAGE)] == [(3, ""), (5, "$")]


@pytest.mark.parametrize(
    ("answer", "context", "right", "wrong"),
    [
        ("Twelve months of Tunebox at $11 come to {}.", "Per month: Flicko $14, Tunebox $11.", "$132", "$142"),
        ("At $900 a month, the studio brings in {} a year.", "Rent on the studio is $900.", "$10,800", "$11,800"),
        ("His new $63,000 salary is {} a month.", "His salary rises from $60,000 to $63,000.", "$5,250", "$5,350"),
        ("Eight GPUs for 30 hours is {} GPU-hours.", "The job ran on 8 GPUs for 30 hours.", "240", "260"),
    ],
)
def test_an_exact_step_is_found_where_the_source_leaves_out_the_types(answer, context, right, wrong):
    def is_given(figure):
        found = facts(answer.format(figure), context)
        return any(figure in fact.statement and fact.outcome in ("right", "open") for fact in found)

    assert (is_given(right), is_given(wrong)) == (True, False)


def test_a_working_does_not_pass_over_the_operand_that_the_sentence_states():
    context = "Your monthly travel allowance goes from $120 to $150."
    assert "right" not in outcomes("At $150 a month, the travel allowance is worth $1,440 a year.", context)
    assert outcomes("At $150 a month, the travel allowance is worth $1,800 a year.", context) == ["right"]
