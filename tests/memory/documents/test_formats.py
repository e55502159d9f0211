import io
import zipfile
from datetime import date, timedelta

import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font

from memory.documents.chunking import SENTENCE_TOKENS, chunks_of, passages_of, tokens_in
from memory.documents.errors import Unreadable
from memory.documents.parser import parse
from memory.documents.structure import Paragraph
from tests.files import add_footnotes, add_slide, deck, pdf, word, word_table, workbook
from tests.memory.documents.reading import ROWS, TABLE, parsed, passages, texts


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("Zoë’s café charges €29.", each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
        *(("Zoë’s café charges €29.", each) for each in ("utf-32", "cp1252")),
        ("The price is £5.", "cp1252"),
        ("Тариф стоит 29 долларов в месяц.", "cp1251"),
        ("Тариф стоит 29 долларов в месяц.", "utf-16-le"),
        ("Zażółć gęślą jaźń, cena wynosi 29 złotych miesięcznie.", "cp1250"),
        ("プロプランは月額29ドルです。", "cp932"),
        ("ההשקה נקבעה ליום שני הבא", "cp1255"),
    ],
)
def test_text_reads_the_same_in_any_encoding(text, encoding):
    assert texts(f"{text}\r\n".encode(encoding), ".txt") == [text]


@pytest.mark.parametrize("end", ["\r", "\r\n", "\r\r\n"])
def test_any_line_ending_reads_the_same(end):
    assert (
        texts("- One\0\n\n|Plan|Price|\n|-|-|\n|Pro|$29|".replace("\n", end), ".md")[1] == "| Plan: Pro | Price: $29 |"
    )


def test_a_wrapped_number_starts_no_list():
    text = "The number of days that anyone may carry over into the next year is at most\n30. Ask first."
    assert texts(text, ".txt") == [text.replace("\n", " ")[:-11], "Ask first."]


def test_ligatures_soft_hyphens_and_wrapped_lines_become_plain_words():
    assert texts("The ofﬁce is\nclosed on Fri\u00adday.", ".txt") == ["The office is closed on Friday."]


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (".md", "# Travel\n## Contractors\nTaxis: $30.\n## Employees\nTaxis: $70."),
        (".md", "# Travel\n**Contractors**\nTaxis: $30.\n\n**Employees**\n\nTaxis: $70."),
        (".txt", "Travel\n\nContractors\nTaxis: $30.\n\nEmployees:\n\nTaxis: $70."),
        (".html", "<title>Travel</title><nav>Home</nav><h2>Contractors</h2>Taxis: $30.<h2>Employees</h2>Taxis: $70."),
    ],
)
def test_a_passage_keeps_its_headings(suffix, content):
    assert texts(content, suffix) == ["Travel › Contractors\nTaxis: $30.", "Travel › Employees\nTaxis: $70."]


def test_a_sentence_that_leans_on_the_last_stays_with_it():
    text = "Parental leave starts at the birth. It lasts 16 weeks. Sick leave has no limit."
    assert texts(text, ".txt") == ["Parental leave starts at the birth. It lasts 16 weeks.", "Sick leave has no limit."]


STEPS = "To roll back:\n1. Freeze deploys.\n2. Revert the release.\n3. Tell support."


def word_steps(document):
    document.add_paragraph("To roll back:")
    for step in STEPS.split("\n")[1:]:
        document.add_paragraph(step[3:], "List Number")


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (".md", STEPS.replace("2.", "1.").replace("3.", "1.")),
        (".html", "To roll back:<ol><li>Freeze deploys.<li><p>Revert the release.</p><li>Tell support.</ol>"),
        (".docx", word(word_steps)),
        (".pdf", pdf(*STEPS.rsplit("\n", 1))),
    ],
    ids=lambda each: each[:5],
)
def test_a_list_stays_whole(suffix, content):
    assert texts(content, suffix) == [STEPS]


def test_each_part_of_a_long_list_keeps_its_lead_in():
    found = texts("Never do these:\n" + "".join(f"- Rule number {n} of the house\n" for n in range(100)), ".md")
    assert len(found) > 1
    assert all(text.startswith("Never do these:\n- Rule") for text in found)
    assert sum(text.count("- Rule") for text in found) == 100


def struck_in_word(document):
    paragraph = document.add_paragraph("The limit is ")
    paragraph.add_run("$30 ").font.strike = True
    paragraph.add_run("$40 ").font.hidden = True
    document.styles.add_style("Gone", 2).font.double_strike = True
    paragraph.add_run("$50 ", "Gone")
    paragraph.add_run("$70.")


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (".md", "---\nowner: Mina\n---\nThe limit is ~~$30~~ <del>$40</del> <!-- $50 --> $70.\n\n<!--\n$60\n-->"),
        (".md", "[//]: # (The limit is $30.)\n\nThe limit is $70."),
        (
            ".html",
            "<style>.a{text-decoration:line-through}@media print{.b{display:none}}</style>The limit is "
            '<i class=a>$30</i> <i style="display: none">$40</i> <s><s>$50</s></s> <i hidden>$60</i> <i class=b>$70.',
        ),
        (".docx", word(struck_in_word)),
    ],
    ids=range(4),
)
def test_struck_and_hidden_text_is_left_out(suffix, content):
    assert texts(content, suffix) == ["The limit is $70."]


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (".md", "The limit is $70.[^a] Keep the receipts.\n\n[^a]: Tips are extra."),
        (
            ".docx",
            word(
                lambda document: (
                    add_footnotes(document, {document.add_paragraph("The limit is $70."): "Tips are extra."}),
                    document.add_paragraph("Keep the receipts."),
                )
            ),
        ),
    ],
    ids=range(2),
)
def test_a_footnote_stays_with_its_sentence(suffix, content):
    assert texts(content, suffix) == ["The limit is $70. [Footnote: Tips are extra.]", "Keep the receipts."]


def test_a_word_document_keeps_its_order_headings_tables_and_pages():
    def write(document):
        document.add_heading("Plans")
        document.add_paragraph("Before the table.")
        word_table(document, TABLE)
        document.add_page_break()
        document.add_paragraph("On the next page.")

    expected = [(1, "Before the table."), *((1, row) for row in ROWS), (2, "On the next page.")]
    assert [(each.page, each.body) for each in passages(word(write), ".docx") if each.section == "Plans"] == expected


def test_merged_and_missing_cells_in_word_keep_the_rest_under_their_columns():
    def write(document):
        rows = [["City", "Vendor", "Price"], ["Oslo", "Acme", "$5"], ["", "Brio", "$6"], ["", "Cato", "$7"]]
        table = word_table(document, rows)
        table.cell(1, 0).merge(table.cell(2, 0))
        late = table.rows[3]._tr
        late.remove(late.tc_lst[0])
        late.get_or_add_trPr().append(parse_xml(f'<w:gridBefore {nsdecls("w")} w:val="1"/>'))

    assert texts(word(write), ".docx") == [
        "| City: Oslo | Vendor: Acme | Price: $5 |",
        "| City: Oslo | Vendor: Brio | Price: $6 |",
        "| Vendor: Cato | Price: $7 |",
    ]


def test_each_sheet_is_read_with_its_values_as_shown():
    def write(book):
        sheet, other, hidden = book.active, book.create_sheet("Desks"), book.create_sheet("Old")
        sheet.title, hidden.sheet_state = "Plans", "hidden"
        sheet.append(["Plan", "Price", "Discount", "From", "Account", "Support", "Cost"])
        sheet.append(["Pro", 1234.5, 0.125, date(2026, 3, 4), 123456789012, timedelta(hours=30), 3])
        sheet.append(["Gone", 1])
        sheet.append(["Team", 99, None, None, None, None, "=1+1"])
        sheet["B2"].number_format, sheet["C2"].number_format = '"$"#,##0.00', "0.0%"
        sheet["D2"].number_format, sheet["B4"].font = "mm-dd-yy", Font(strike=True)
        sheet.row_dimensions[3].hidden = sheet.column_dimensions["G"].hidden = True
        for row in [["Floor", "Team", "Desks"], [1, "Sales", 8], [None, "Legal", 2]]:
            other.append(row)
        other.merge_cells("A2:A3")
        hidden.append(["Pro", 5])

    content = workbook(write)
    assert texts(content, ".xlsx") == [
        "Plans\n| Plan: Pro | Price: $1,234.50 | Discount: 12.5% | From: 2026-03-04 | Account: 123456789012 "
        "| Support: 30:00:00 |",
        "Plans\n| Plan: Team |",
        "Desks\n| Floor: 1 | Team: Sales | Desks: 8 |",
        "Desks\n| Floor: 1 | Team: Legal | Desks: 2 |",
    ]
    notices = " ".join(parsed(content, ".xlsx").notices)
    assert all(
        words in notices for words in ("hidden rows or columns of sheet 1", "Sheet 3 is hidden", "no saved result")
    )


def test_a_slide_is_a_page_with_its_title_and_notes():
    def write(presentation):
        add_slide(presentation, "Goals", ["Ship Heron", "Hire two"], notes="Hiring waits for June.")
        add_slide(presentation, "Old plans", ["Pro is $5"]).element.set("show", "0")
        add_slide(presentation, "Plans", table=TABLE)

    assert [(each.page, each.text) for each in passages(deck(write), ".pptx")] == [
        (1, "Goals\n- Ship Heron\n- Hire two"),
        (1, "Goals\nHiring waits for June."),
        *((3, f"Plans\n{row}") for row in ROWS),
    ]


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "suffix", "cause"),
    [
        (pdf("Secret", password="sesame"), ".pdf", "encrypted"),
        (pdf(lambda page: page.rect(10, 10, 50, 50)), ".pdf", "no_text"),
        (pdf("Cut short")[:200], ".pdf", "damaged"),
        (b"<html>Sign in</html>", ".pdf", "damaged"),
        (zipped("word/document.xml", "<"), ".docx", "damaged"),
        (zipped("xl/workbook.xml", "<a/>"), ".xlsx", "damaged"),
        (zipped("content.xml", "<a/>"), ".docx", "unsupported"),
        (b"\x89PNG...", ".png", "damaged"),
        (bytes(range(256)) * 9, ".txt", "damaged"),
        (b"word " * 4_000_001, ".txt", "too_large"),
    ],
    ids=range(10),
)
def test_a_bad_file_gets_its_cause(content, suffix, cause):
    with pytest.raises(Unreadable) as refusal:
        texts(content, suffix)
    assert refusal.value.cause == cause


def test_a_file_that_swells_past_the_memory_cap_is_refused(settings):
    settings.LORE_PARSE_MEGABYTES = 256
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(word(lambda document: None))) as sound,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as swollen,
    ):
        for name in sound.namelist():
            swollen.writestr(name, sound.read(name) + b" " * (2**28 if name == "word/document.xml" else 0))
    with pytest.raises(Unreadable, match="more memory"):
        parse("swollen.docx", file.getvalue())


def test_parsing_stops_at_the_time_cap(settings):
    settings.LORE_PARSE_SECONDS = 0.001
    with pytest.raises(Unreadable, match="took over"):
        parse("slow.pdf", pdf("Slow"))


WORDS = st.sampled_from(["plan", "Price", "end.", "Stop!", "a,", "$29", "发布。", "x" * 700, "e.g.", "-"])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(WORDS, max_size=150).map(" ".join), max_size=8))
def test_chunks_keep_to_their_size_and_lose_no_text(page):
    passages = [each.text for each in passages_of(map(Paragraph, page))]
    assert "".join("".join(passages).split()) == "".join("".join(page).split())
    sizes, chunks = list(map(tokens_in, passages)), list(chunks_of(passages, tokens=512, overlap=96))
    assert all(0 < size <= SENTENCE_TOKENS for size in sizes)
    assert [place for each in chunks for place in range(each.own, each.end)] == list(range(len(passages)))
    assert all(sum(sizes[each.first : each.end]) <= 512 for each in chunks)
    assert all(0 < sum(sizes[each.first : each.own]) <= 96 for each in chunks[1:])
