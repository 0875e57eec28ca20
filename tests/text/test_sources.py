import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwire.text.sources.context import Context, fingerprints
from groundwire.text.working.source_amounts import amounts_of


def wordings(source):
    return [unit.wording for unit in Context([source]).units if not unit.is_header]


def test_true_false_and_null_are_worded_apart():
    assert wordings({"hotTub": True, "free_parking": False, "gym": None, "rooms": 12}) == [
        "Hot tub: yes.",
        "Free parking: no.",
        "Whether gym is not stated.",
        "Rooms: 12.",
    ]


@pytest.mark.parametrize(
    "table",
    [
        "| size | unit_price |\n|---|---|\n| S | $4 |\n| L | $9 |",
        "size | unit_price\n--- | ---\nS | $4\nL | $9",
        "size | unit_price\nS | $4\nL | $9",
        " size | unit_price\n------+-----------\n S    | $4\n L    | $9",
        "```csv\nsize,unit_price\nS,$4\nL,$9\n```",
        '{"size": "S", "unit_price": "$4"}\n{"size": "L", "unit_price": "$9"}\n',
        '{"size": "S", "unit_price": "$4"}{"size": "L", "unit_price": "$9"}',
        "size,unit_price\r\nS,$4\r\nL,$9\r\n",
        'size;unit_price\n"S";"$4"\nL;$9',
        "size\tunit_price\nS\t$4\nL\t$9",
        [{"size": "S", "unit_price": "$4"}, {"size": "L", "unit_price": "$9"}],
    ],
)
def test_each_row_of_a_table_carries_its_column_names(table):
    assert wordings(table) == ["size: S; unit price: $4.", "size: L; unit price: $9."]


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " | "])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_table_among_other_lines_is_a_table(delimiter, line_end):
    lines = ["Shirts", "", "size,unit price", "S,$4", "L,$9", "Prices include tax."]
    assert wordings(line_end.join(lines).replace(",", delimiter)) == [
        "Shirts.",
        "size: S; unit price: $4.",
        "size: L; unit price: $9.",
        "Prices include tax.",
    ]


def test_prose_with_commas_is_not_a_table():
    prices = ["Basic costs $1,200 a year", "Plus costs $2,400 a year", "Pro costs $3,600 a year"]
    assert wordings("\n".join(prices)) == [f"{line}." for line in prices]
    assert wordings("Hello, Ana\nGoodbye, Ben") == ["Hello, Ana.", "Goodbye, Ben."]
    assert wordings("Dear Ana,\n\nYou may drive 9,000 miles.")[-1] == "You may drive 9,000 miles."


def test_a_table_with_no_header_keeps_its_first_row():
    assert wordings("France,Paris\nItaly,Rome")[0] == "France, Paris."


@pytest.mark.parametrize("row", ["| {} | {} |", "{} | {}", "{}\t{}"])
def test_a_table_of_names_and_values_has_no_header(row):
    pairs = [("Weight", "3 kg"), ("Height", "20 cm"), ("Colour", "red")]
    assert wordings("\n".join(row.format(*pair) for pair in pairs)) == [f"{name}: {value}." for name, value in pairs]


@pytest.mark.parametrize(
    "text",
    [
        "Basic | $10 | 5 seats\nPro | $20 | 9 seats\nMax | $30 | 20 seats",
        "\tFirst mix it\n\tThen bake it\n\tThen eat it",
        'Send {"a": 1} to it.',
        '```py\nlimits = {"a": 1}\nrun(limits)\n```',
        'result: {"a": [{"b": 1}, {"b": 2}, {"b"',
    ],
)
def test_what_only_looks_like_a_table_or_a_record_stays_text(text):
    assert {unit.kind for unit in Context([text]).units} == {"text"}


def test_a_record_that_python_printed_reads_like_json():
    record = {"name": "Bo's", "open": True, "bar": False, "pool": None, "rooms": [{"size": 4, "view": "True north"}]}
    text = f"Tool result: {record}"
    assert wordings(text) == ["Tool result:", *wordings(record)]
    assert "'bar': False" in [unit.quote.text for unit in Context([text]).units]


def test_each_tool_result_stands_under_its_own_lead_in():
    text = 'get_order result: {"total": 4}\nget_refund result:\n```json\n{"total": 5}\n```\nBoth are final.'
    assert [(unit.owners, unit.quote.path, unit.quote.text) for unit in Context([text]).units if unit.name] == [
        (("get_order result",), "/0/total", '"total": 4'),
        (("get_refund result",), "/1/total", '"total": 5'),
    ]
    assert wordings(text)[-1] == "Both are final."


def test_ticks_and_crosses_are_spelt():
    assert wordings("| Pool | Gym |\n|---|---|\n| ✅ | ❌ |")[-1] == "pool: yes; gym: no."


def test_json_with_a_repeated_key_loses_neither_value():
    joined = " ".join(wordings('{"a": "first", "a": "second"}'))
    assert "first" in joined
    assert "second" in joined


LONG_TEXT = st.lists(
    st.sampled_from(['It said "hi". ', "Tab\there. ", "Café 🚲 open.\n", "A \\ b. "]), min_size=12
).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | LONG_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/~ ", max_size=3), inner, max_size=3),
    max_leaves=6,
)


def resolve(value, path):
    for key in path.split("/")[1:]:
        value = value[int(key) if isinstance(value, list) else key.replace("~1", "/").replace("~0", "~")]
    return value


@given(JSON)
def test_evidence_from_a_json_value_resolves_by_its_path(value):
    for quote in (unit.quote for unit in Context([{"root": value}]).units):
        found = resolve({"root": value}, quote.path)
        assert (
            found[quote.start : quote.end] == quote.text if isinstance(found, str) else json.loads(quote.text) == found
        )


@given(JSON, st.booleans(), st.sampled_from([None, 2]))
def test_json_in_text_reads_the_same_and_is_quoted_exactly(value, escaped, indent):
    text = json.dumps({"root": value}, ensure_ascii=escaped, indent=indent)
    assert wordings(text) == wordings({"root": value})
    assert all(text[unit.quote.start : unit.quote.end] == unit.quote.text for unit in Context([text]).units)


@given(JSON, st.sampled_from([None, 2]), st.sampled_from(["Found: {}\nDone.", "Found:\n```json\n{}\n```\nDone."]))
def test_json_among_prose_reads_the_same_and_is_quoted_exactly(value, indent, frame):
    text = frame.format(json.dumps({"root": value}, indent=indent))
    assert wordings(text) == ["Found:", *wordings({"root": value}), "Done."]
    assert all(text[unit.quote.start : unit.quote.end] == unit.quote.text for unit in Context([text]).units)


def test_fingerprints_follow_words_not_layout():
    assert fingerprints(["The  Mill opened.\n"]) == fingerprints(
        [{"type": "source", "content": "the mill opened", "id": "a"}]
    )
    assert fingerprints(["The mill opened."]) != fingerprints(["The mill closed."])


@pytest.mark.parametrize("rows", [(50, 90), (90, 50)])
def test_a_caption_scales_a_long_table_whichever_row_is_read_first(rows):
    table = "| Item | Sales |\n|---|---|\n" + "\n".join(f"| Line x{number} | {number} |" for number in range(100))
    context = Context([f"$ in millions\n\n{table}"])
    for row in rows:
        unit = next(at for at, one in enumerate(context.units) if f"x{row};" in one.wording)
        assert amounts_of(context, unit)[-1].value == row * 1_000_000


@pytest.mark.parametrize("gap", ["\n", "\r\n", " ", "     "])
def test_a_statement_from_a_pdf_is_a_table(gap):
    rows = [["2022", "2021"], ["Net income", "$", "5,791", "$", "5,929"], ["Outflows"], ["Dividends", "(3,369)", "—"]]
    found = wordings("\n".join(["Cash flows.", *map(gap.join, rows), "See the notes."]))
    assert found[1:] == [
        "Net income; 2022: $5,791; 2021: $5,929.",
        "Outflows.",
        "Dividends; 2022: (3,369); 2021: —.",
        "See the notes.",
    ]


@pytest.mark.parametrize("gap", ["\n\xa0\n", " "])
def test_a_statements_columns_may_be_dates_and_its_lines_run_together(gap):
    cells = ["June 30,", "2022", "July 2,", "2021", "Cash", "412", "298", "Total assets", "1,869", "1,590"]
    assert wordings(gap.join(cells))[-1] == "Total assets; june 30, 2022: 1,869; july 2, 2021: 1,590."


@pytest.mark.parametrize("gap", ["\n", " "])
def test_a_statement_with_a_column_too_many_stays_text(gap):
    rows = [["2022", "2021"], ["Sales", "4", "5,791", "5,929"], ["Costs", "7", "3,369", "3,420"]]
    assert {unit.kind for unit in Context(["\n".join(map(gap.join, rows))]).units} == {"text"}


@pytest.mark.parametrize(
    "text",
    [
        "Founded 1998 2004\nStaff 120 45\nSites 6 2",
        "Built 2019 2020\nSold 2021 2023\nScrapped 2024 2025",
        "2022 2021\nFiled on March 3, 2023\nAmended on June 9, 2023",
    ],
)
def test_years_that_head_no_columns_stay_text(text):
    assert {unit.kind for unit in Context([text]).units} == {"text"}


@pytest.mark.parametrize("header", ["2020 2019", "Earlier years 2020 2019", "Earlier years FY2020 FY2019"])
def test_a_second_statement_has_its_own_years(header):
    found = wordings(f"2022 2021\nSales 50 40\nCosts 30 20\n{header}\nSales 35 25\nCosts 15 10")
    assert found[-1].replace("FY", "").replace("fy", "") == "Costs; 2020: 15; 2019: 10."


@pytest.mark.parametrize("name", ["FY2022", "Q3FY2022", "FY2022-23", "CY2022", "Q3-2022", "AB2022", "Q1202401"])
def test_a_period_need_not_be_spelt_as_in_the_sources(name):
    missing = list(Context(["Sales rose in fiscal 2022."]).literals.missing_from(f"Sales rose in {name}."))
    assert bool(missing) == (name in ("AB2022", "Q1202401"))
