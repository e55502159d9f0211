import pytest
from fpdf.enums import TextMode

from tests.files import filled_form, pdf
from tests.memory.documents.reading import ROWS, TABLE, parsed, passages, texts


def drawn_across(rows, step=40):
    def draw(page):
        for line, row in enumerate(rows):
            for column, text in enumerate(row):
                page.text(10 + step * column, 20 + 6 * line, text)

    return draw


def drawn_table(rows, **options):
    def draw(page):
        with page.table(rows, **options):
            pass

    return draw


BORDERS = ["ALL", "NONE", "HORIZONTAL_LINES", "NO_HORIZONTAL_LINES", "MINIMAL"]


@pytest.mark.parametrize("borders", BORDERS)
@pytest.mark.parametrize("repeats", [0, 1])
def test_a_table_that_runs_on_keeps_its_columns(borders, repeats):
    rows = [["Part", "Depot", "Price"], *([f"Bolt {n}", "Oslo", f"${n}"] for n in range(60))]
    found = passages(pdf(drawn_table(rows, borders_layout=borders, repeat_headings=repeats)), ".pdf")
    assert [each.text for each in found] == [f"| Part: Bolt {n} | Depot: Oslo | Price: ${n} |" for n in range(60)]
    assert (found[0].page, found[-1].page) == (1, 2)


@pytest.mark.parametrize("borders", BORDERS[:3])
def test_wrapped_and_empty_cells_stay_in_their_columns(borders):
    long = "Calls are answered within the hour on every day of the week"
    rows = [["Plan", "Support", "Price"], ["Team", long, "$99"], ["Pro", "", "$29"], [long, "Email", "$5"]]
    assert texts(pdf(drawn_table(rows, borders_layout=borders, text_align="LEFT", line_height=5)), ".pdf") == [
        f"| Plan: Team | Support: {long} | Price: $99 |",
        "| Plan: Pro | Price: $29 |",
        f"| Plan: {long} | Support: Email | Price: $5 |",
    ]


def test_a_cell_that_is_merged_downwards_reaches_each_row():
    def draw(page):
        with page.table([["City", "Vendor", "Price"]]) as table:
            first = table.row()
            first.cell("Oslo", rowspan=2), first.cell("Acme"), first.cell("$5")
            table.row(["Brio", "$6"])

    assert texts(pdf(draw), ".pdf")[1] == "| City: Oslo | Vendor: Brio | Price: $6 |"


def test_a_plain_table_whose_last_row_is_on_the_next_page():
    assert texts(pdf("Our plans.", drawn_across(TABLE[:2]), drawn_across(TABLE[2:])), ".pdf") == ["Our plans.", *ROWS]


def test_columns_that_are_drawn_across_the_page_are_read_down():
    left = ["The Pro plan is sold to", "small teams for a price of", "just $29 for a month."]
    right = ["Our support desk is open on", "every working day of the", "week from nine to five."]
    assert texts(pdf(drawn_across(zip(left, right, strict=True), 90)), ".pdf") == [" ".join(left), " ".join(right)]


def test_headings_hold_across_pages_and_page_footers_are_set_aside():
    def page_with(html):
        def draw(page):
            page.write_html(html)
            page.text(10, 285, f"Updated 6 May 2024 - Page {page.page} of 3")

        return draw

    first = "<h1>Travel</h1><h2>Contractors</h2><p>The taxi limit for any one ride in the city is $30.</p>"
    content = pdf(*map(page_with, [first, "<p>Hotels are not covered.</p>", "<h2>Employees</h2><p>Taxis: $70.</p>"]))
    assert [(each.section, each.page) for each in passages(content, ".pdf")] == [
        ("Travel › Contractors", 1),
        ("Travel › Contractors", 2),
        ("Travel › Employees", 3),
    ]
    assert parsed(content, ".pdf").details == ["Updated 6 May 2024"]


def test_struck_and_hidden_words_are_left_out():
    def draw(page):
        page.write(6, "The limit is ")
        with page.local_context(font_style="S"):
            page.write(6, "$30")
        with page.local_context(font_style="U"):
            page.write(6, " $70.")
        with page.local_context(text_mode=TextMode.INVISIBLE):
            page.text(10, 40, "It is $40.")
        with page.local_context(text_color=255):
            page.text(10, 50, "It is $50.")
            page.rect(5, 70, 90, 30, "F")
            page.text(10, 80, "White on black shows.")
        page.text(10, 60, "It is $60.")
        page.rect(9, 56, 30, 6, "F")
        page.text(10, 120, "It is $80.")
        page.add_text_markup_annotation("StrikeOut", "", [28, 512, 90, 512, 28, 498, 90, 498])
        page.text(400, 60, "It is $90.")

    assert texts(pdf(draw), ".pdf") == ["The limit is $70.", "White on black shows."]


def test_a_footnote_joins_its_sentence_and_not_the_number_before_it():
    def draw(page):
        page.write_html("<p>The taxi limit for one ride is $70<sup>1</sup> in all of our cities.</p>")
        page.set_font(size=8)
        page.text(10, 280, "1 Tips are extra.")

    expected = "The taxi limit for one ride is $70 [Footnote: Tips are extra.] in all of our cities."
    assert texts(pdf(draw), ".pdf") == [expected]


def test_the_values_of_a_form_follow_their_labels():
    fields = {"Text1": ("Acme Ltd", (120, 780, 300, 795)), "Payment_terms": ("45 days", (120, 400, 300, 415))}
    content = filled_form(pdf(lambda page: page.text(10, 20, "Supplier:")), fields)
    assert texts(content, ".pdf") == ["Supplier: Acme Ltd", "Payment terms: 45 days"]


def test_a_page_that_is_drawn_on_its_side_reads_upright():
    def draw(page):
        with page.rotation(90, 100, 100):
            drawn_across(TABLE)(page)

    assert texts(pdf(draw), ".pdf") == ROWS


def test_drawn_bullets_make_a_list():
    def draw(page):
        for line, text in enumerate(["Book through the desk", "Tell your manager"]):
            page.circle(12, 19 + 5 * line, 0.6, "F")
            page.text(15, 20 + 5 * line, text)

    assert texts(pdf(draw), ".pdf") == ["- Book through the desk\n- Tell your manager"]


def test_close_columns_stay_apart():
    def draw(page):
        for line, row in enumerate(
            [["Plan name", "Price", "Seats"], ["Pro annual", "$29", "5"], ["Team", "$99", "20"]]
        ):
            for left, text in zip((10, 31.5, 43), row, strict=True):
                page.text(left, 20 + 6 * line, text)

    assert texts(pdf(draw), ".pdf")[0] == "| Plan name: Pro annual | Price: $29 | Seats: 5 |"
