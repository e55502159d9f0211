import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.documents.errors import Unreadable
from memory.documents.structure import Row
from memory.documents.tables import table_lines
from tests.memory.documents.reading import ROWS, TABLE, texts

CSV = "\n".join(map(",".join, TABLE))


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
@pytest.mark.parametrize("top", ["", "\n\n", "sep={}\n"])
def test_a_row_of_a_csv_names_its_columns(delimiter, top):
    assert texts(top.format(delimiter) + CSV.replace(",", delimiter), ".csv") == ROWS


@pytest.mark.parametrize(
    ("content", "suffix"),
    [
        (f"```csv\n{CSV}\n```\n", ".csv"),
        (CSV.replace("\n", "\n,,\n"), ".csv"),
        (CSV.replace("\nTeam", "\nPlan,Price,Seats\nTeam"), ".csv"),
        ("Plan | Price | Seats\n--- | --- | ---\nPro | $29 | 5\nTeam | $99 | 20", ".md"),
        ("| Plan | Price | Seats |\n|-|-|-|\n| Pro | $29 | 5 |\n| Team | $99 | 20 |", ".txt"),
        ("<table>" + "".join("<tr><td>" + "<td>".join(row) for row in TABLE), ".html"),
    ],
)
def test_a_table_reads_the_same_however_it_is_written(content, suffix):
    assert texts(content, suffix) == ROWS


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ("SKU,Plan,Price\nA-100,Pro,$29\nA-200,Team,$99", "| SKU: A-200 | Plan: Team | Price: $99 |"),
        ("Stadt,Anbieter,Preis\nOslo,Acme,5\nRom,Brio,6", "| Stadt: Rom | Anbieter: Brio | Preis: 6 |"),
        ("Licence,10,50,100\nPro,90,400,700", "| Licence: Pro | 10: 90 | 50: 400 | 100: 700 |"),
        ("Lizenz,10,50,100\nPro,$90,$400,$700", "| Lizenz: Pro | 10: $90 | 50: $400 | 100: $700 |"),
        ("Region,2025,2026\nNorth,120,140", "| Region: North | 2025: 120 | 2026: 140 |"),
        ("System,Owner\nPayroll,Mina\nBilling,Bo", "| System: Billing | Owner: Bo |"),
        (f"{CSV}\n,$128,25", "| Price: $128 | Seats: 25 |"),
        ("Plan,Weight,Price\n,kg,$\nPro,2,29", "| Plan: Pro | Weight kg: 2 | Price $: 29 |"),
        ("Q1,,Q2,\nPlan,Cost,Plan,Cost\nA,$9,B,$8", "| Q1 Plan: A | Q1 Cost: $9 | Q2 Plan: B | Q2 Cost: $8 |"),
        ("Feature,Basic,Pro\nSSO,No,Yes\nAPI,Yes,Yes", "| Feature: API | Basic: Yes | Pro: Yes |"),
        (f"Prices,,\n\n{CSV}", f"Prices\n{ROWS[1]}"),
        (f"{CSV}\n\nDesks,,\nFloor,Team,Count\n1,Sales,8", "Desks\n| Floor: 1 | Team: Sales | Count: 8 |"),
    ],
)
def test_a_row_keeps_its_true_column_names(content, last):
    assert texts(content, ".csv")[-1] == last


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("Pro plan,$29,5\nTeam plan,$99,20", ["| Pro plan | $29 | 5 |", "| Team plan | $99 | 20 |"]),
        ("Payroll,Mina\nBilling,Bo", ["| Payroll | Mina |", "| Billing | Bo |"]),
        ("Pro,,$29\nTeam,Annual,$99", ["| Pro |  | $29 |", "| Team | Annual | $99 |"]),
        (
            "Oslo,Acme,Bo\nRome,Brio,Li",
            ["| Oslo | Acme | Bo |", "First row of the table: Oslo | Acme | Bo\n| Rome | Brio | Li |"],
        ),
        ("Solo,10,50\nPro,20,90", ["| Solo | 10 | 50 |", "First row of the table: Solo | 10 | 50\n| Pro | 20 | 90 |"]),
    ],
)
def test_no_column_name_is_invented(content, rows):
    assert texts(content, ".csv") == rows


def test_rows_above_the_header_are_its_title_and_notes():
    expected = [f"Account 4711\n{text}" for text in (*ROWS, "Exported 2026-03-01")]
    assert texts(f"Account,4711\nExported,2026-03-01\n{CSV}", ".csv") == expected


def test_merged_headers_and_the_labels_of_groups_reach_each_row():
    html = """<table><caption>Plans</caption><tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>Monthly<th>Yearly
        <tr><td colspan=3>Europe<tr><td>Pro<td>€9<td>€90<tr><td colspan=3>Asia<tr><td>Pro<td colspan=2>Free</table>"""
    assert texts(html, ".html") == [
        "Plans › Europe\n| Plan: Pro | Price Monthly: €9 | Price Yearly: €90 |",
        "Plans › Asia\n| Plan: Pro | Price Monthly: Free | Price Yearly: Free |",
    ]


def test_a_table_of_too_many_cells_is_refused():
    with pytest.raises(Unreadable, match="cells"):
        texts("a," * 3000 + "\nb,c" * 3000, ".csv")


CELLS = st.sampled_from(["", "", "Plan", "Price", "Pro", "Oslo", "$29", "10", "50", "2026", "kg", "Yes"])


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.builds(Row, st.lists(CELLS, max_size=4), is_header=st.booleans()), max_size=7))
def test_no_value_is_lost_from_a_table_of_any_shape(rows):
    rows = [*rows, Row(["last", "$1", "2", "3"])]
    shown = " ".join(text for line in table_lines(rows) for text in (*line.titles, line.text))
    assert [cell for row in rows for cell in row.cells if cell not in shown] == []
