"""Numbers, dates and times in other languages equal their English forms."""

import json
from datetime import date
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_compact_decimal, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from groundwire import Case, Checker, Finding
from groundwire.recipes import latest_recipe
from groundwire.text.claims.parser import parse_answer
from groundwire.text.languages import language_for
from groundwire.text.languages.respelling import respelled
from groundwire.text.sources.context import Context
from groundwire.text.working import worked_facts

CODES = ["de", "es", "fr", "pt", "it", "nl", "ru", "tr", "ar", "hi", "zh", "ja", "ko"]


def values(text, code):
    terms = language_for(code).analyzer.terms(text)
    return sorted(term.keys[0] for term in terms if term.kind == "number" or term.keys[0] in ("march", "may"))


@pytest.mark.parametrize(
    ("code", "local", "english"),
    [
        ("de", "1.250,50 € für 1,125 kg", "€1,250.50 for 1.125 kg"),
        ("de", "2,5 Millionen, 3 Mrd. und dreiundzwanzig", "2.5 million, 3 billion and 23"),
        ("de", "1 Billion", "1 trillion"),
        ("de", "am 3. März 2025 um 14.30 Uhr", "on March 3, 2025 at 2:30 PM"),
        ("de", "bis 04.05.2025", "by May 4, 2025"),
        ("de", "5 Millionäre", "5 millionaires"),
        ("fr", "1 250,50 € et quinze pour cent à 14h30", "€1,250.50 and 15% at 14:30"),
        ("fr", "le 1er mai, vingt et un jours", "May 1, 21 days"),
        ("es", "3 mil millones y 2 millones 500 mil", "3 billion and 2,500,000"),
        ("es", "el 5 de mayo de 2025 a las 3 de la tarde", "May 5, 2025 at 3 PM"),
        ("ru", "1 250,50 руб. и 3 млн к 3 марта", "1,250.5 and 3 million by March 3"),
        ("tr", "%15 indirim, 3 bin kişi, 4 bina", "15% off, 3,000 people, 4 buildings"),
        ("ar", "١٬٢٥٠٫٥٠ و٣ ملايين في ٣ مارس", "1,250.50 and 3 million on March 3"),
        ("hi", "₹1,25,000, १२३ और 2 लाख 50 हज़ार", "125,000, 123 and 250,000"),
        ("zh", "3万元，1.2亿人，三万五千，一百零五个，3千万", "30,000; 120 million; 35,000; 105; 30 million"),
        ("zh", "2025年3月3日下午3点，四川有三个", "March 3, 2025, 3 PM; Sichuan has three"),
        ("ja", "1億2000万円と３，５００円、15時30分から3時間", "120 million and 3,500, from 15:30 for 3 hours"),
        ("ko", "3만 5천 원, 3만원, 3조각", "35,000 won, 30,000 won, 3 pieces"),
        ("en", "1.250,50 € or 12,50 € or ₹1,25,000", "1,250.5 or 12.5 or 125,000"),
    ],
)
def test_a_local_form_has_the_value_of_its_english_one(code, local, english):
    assert values(local, code) == values(english, "en") != []


@pytest.mark.parametrize("code", CODES)
def test_what_babel_writes_is_read_back(code):
    for number in map(Decimal, ["0.5", "0.125", "12.75", "1250.5", "12345", "1234567.89"]):
        for digits in ("latn", "default"):
            assert values(format_decimal(number, locale=code, numbering_system=digits), code) == [f"#{number}"]
    for number in (25_000, 2_500_000, 7_000_000_000):
        compact = format_compact_decimal(number, format_type="long", locale=code, fraction_digits=2)
        assert values(compact, code) == [f"#{number}"]
    for width in ("long", "medium", "short"):
        assert values(format_date(date(2025, 3, 14), width, code), code) == ["#14", "#2025", "march"]


@pytest.mark.parametrize(
    ("source", "code", "claim", "claim_code", "expected"),
    [
        ("It costs €1,250.50, not 1,100.", "en", "Es kostet 1.250,50 €.", "de", "It costs €1.250,50, not 1.100."),
        ("Es wiegt 1.250 kg.", "de", "It weighs 1.25 kg.", "en", "Es wiegt 1,250 kg."),
        ("售价3万元，2025年上市。", "zh", "It costs 40,000 yuan.", "en", "售价30,000元，2025年上市。"),
        ("It has 30,000 seats.", "en", "有3万个座位。", "zh", "It has 3万 seats."),
        ("Bis 03.04.2025, Version 1.2.3.", "de", "It ends soon.", "en", "Bis April 3, 2025, Version 1.2.3."),
        ("Rund 2.500.000 Gäste.", "de", "Es sind 2,5 Millionen.", "de", "Rund 2,5 Millionen Gäste."),
        ("Cuesta 1,250 pesos.", "es", "It costs 1.25 pesos.", "en", "Cuesta 1,250 pesos."),
    ],
)
def test_a_source_is_respelled_as_the_claim_writes(source, code, claim, claim_code, expected):
    assert respelled(source, language_for(code), claim, language_for(claim_code)) == expected


def last_claim(answer, sources, question=None):
    return parse_answer(Case(answer, sources, question=question), Context(sources))[-1].claims[0]


def test_each_unit_of_a_premise_is_read_in_its_own_language():
    sources = ["Die Kiste wiegt 1.125 kg.", "The lid weighs 1.125 kg.", {"Gewicht ohne Verpackung": 1.125}]
    claim = last_claim("The crate weighs 1,125 kg.", sources)
    assert claim.context.sources_holding(claim.terms[2]) == {0}
    premise = latest_recipe().premise_text(claim, range(3))
    assert [premise.count(figure) for figure in ("1,125", "1.125")] == [1, 2]


def facts(answer, source, question=None):
    claim = last_claim(answer, [source], question)
    found = worked_facts(claim, range(len(claim.context.units)))
    return [(fact.outcome, fact.reason or fact.statement) for fact in found]


SEATS = {
    "de": ("Ein Platz kostet 127,50 € pro Monat.", "Was kosten 14 Plätze?"),
    "zh": ("每个座位的价格是2700元。", "14个座位要多少钱？"),
    "hi": ("एक सीट की कीमत ₹270 है।", "14 सीटों की कीमत क्या है?"),
    "en": ("A seat costs €127.50.", "Was kosten 14 Plätze?"),
}


@pytest.mark.parametrize(
    ("case", "answer", "outcome", "told"),
    [
        ("de", "Das macht 14 × 127,50 € = 1.785 € im Monat.", "right", "14 × 127,50 € = 1.785 €."),
        ("de", "Das macht 14 × 127,50 € = 1.875 € im Monat.", "wrong", "14 × 127,50 € = 1.785 €, not 1.875 €."),
        ("de", "Für 14 Plätze zahlen Sie insgesamt 1.785 €.", "right", "14 Plätze × 127,50 € pro Monat = 1.785 €."),
        ("en", "Für 14 Plätze zahlen Sie insgesamt 1.785 €.", "right", "14 Plätze × €127,50 = 1.785 €."),
        ("zh", "14个座位一共3.78万元。", "right", "14个 × 2700元 = 3.78万元."),
        ("zh", "总价为14×2700元＝3.87万元。", "wrong", "14×2700元 = 37,800元, not 3.87万元."),
        ("hi", "कुल कीमत 14 सीटें × ₹270 = ₹3,870 है।", "wrong", "14 सीटें × ₹270 = ₹3,780, not ₹3,870."),
    ],
)
def test_a_sum_is_worked_out(case, answer, outcome, told):
    assert facts(answer, *SEATS[case]) == [(outcome, told)]


@pytest.mark.parametrize(
    "answer",
    [
        "14 Plätze zu 127,50 € kosten nach dem Rabatt 1.700 €.",
        "Das macht 14 × 127,50 € = ungefähr 1.800 € im Monat.",
        "Sie zahlen für 14 Plätze zu 127,50 € + 10 € = 1.795 €.",
    ],
)
def test_words_that_are_not_read_never_make_a_sum_wrong(answer):
    assert "wrong" not in dict(facts(answer, *SEATS["de"]))


def test_nor_do_those_of_a_source():
    answer = "About 125,000 people are affected, and 8,500 have been moved to 22 relief camps."
    source = "बाढ़ से सवा लाख लोग प्रभावित हैं। 8,500 लोगों को 22 राहत शिविरों में भेजा गया है।"
    assert "wrong" not in dict(facts(answer, source))


@pytest.mark.parametrize(("day", "outcome"), [(17, "right"), (18, "open")])
def test_a_date_is_worked_out_and_left_to_the_model(day, outcome):
    source, question = "Die Ware kann 14 Tage lang zurückgegeben werden.", "Sie kam am 3. März 2025. Bis wann geht das?"
    found = facts(f"Sie können die Ware bis zum {day}. März 2025 zurückgeben.", source, question)
    assert found == [(outcome, "3. März 2025 + 14 Tage = 17. März 2025.")]


PIECES = "0 1 12 250 2025 ٣ ９ . , : / - = × % € "
PIECES += "万 亿 十 零 三 月 日 点 년 조 mil Mio. März Tage 天 Uhr h İ ß की \ud800 \u200f"


@settings(max_examples=60, deadline=None)
@given(
    st.sampled_from(["Das kostet nicht viel: ", "总价是", "Son los precios del año: ", "가격은 ", "السعر هو "]),
    *[st.lists(st.sampled_from([*PIECES.split(), " ", " ", " "]), max_size=14).map("".join)] * 2,
)
def test_any_text_is_read(opening, answer, source):
    sources, recipe = [(opening + source).replace("\ud800", "?")], latest_recipe()
    assert language_for("de").analyzer.terms(opening + answer) is not None
    for sentence in parse_answer(Case(opening + answer.replace("\ud800", "?"), sources), Context(sources)):
        for claim in sentence.claims:
            assert all(0 <= term.start < term.end <= len(claim.text) for term in claim.terms)
            assert recipe.premise_text(claim, recipe.select_evidence(claim).units)


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("Bitte überweise am 3. März 2025 genau 1.250 € an Anna.", 1250, 1.25),
        ("请在2025年3月3日给安娜转账3万元。", 30000, 3),
    ],
)
def test_a_tool_call_takes_local_numbers_and_dates(question, right, wrong):
    class Doubting:
        name = "doubting"

        def find(self, claims):
            return [Finding(score=1.0) for _ in claims]

    def flags(amount, day):
        call = {"function": {"name": "pay", "arguments": json.dumps({"amount": amount, "date": day})}}
        case = Case("", [], question=question, tool_calls=[call])
        (report,) = Checker.load(detector=Doubting(), threshold=0.5).check_many([case])
        return [argument.flagged for argument in report.tool_calls[0].arguments]

    assert flags(right, "2025-03-03") == [False, False]
    assert flags(wrong, "2025-03-04") == [True, True]
