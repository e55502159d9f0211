import json
import os
from datetime import UTC, date, datetime
from urllib.parse import urlsplit

import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from memory.access import Actor
from memory.documents.services import Posting, document_delete
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.facts.decay import apply_retention
from memory.facts.lifecycle import fact_erase, fact_forget
from memory.models import Document, Fact, TermCount, Workspace
from memory.search.results import search
from research.answering.ask import ask
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import browser
from tests.files import pdf, png, word, workbook
from tests.helpers import SHARED, json_lines, needs_shared_data, tables_holding
from tests.memory.documents.reading import MARCH, add, store

PRICE = "The Heron plan is $29 a month."
QUESTION = "How much does the Heron plan cost?"
FILLER = " ".join(f"Shelf {number} of the archive holds old paper folders." for number in range(110))


def found(person, text):
    return search(actor=actor(person), text=text)["results"]


def test_an_answer_cites_the_document_and_page(cast):
    add(cast, pdf("Welcome aboard.", PRICE), "handbook.pdf")
    answer = ask(actor=actor(cast.member), question=QUESTION)
    assert "$29" in answer.headline
    assert (answer.citations[0]["document"], answer.citations[0]["page"]) == ("handbook.pdf", 2)
    assert "message" not in answer.citations[0]


def test_the_end_of_a_chunk_in_a_long_file_is_found_by_meaning_and_answers(cast):
    head, tail = FILLER.split("Shelf 40 ")
    add(cast, f"{head}{PRICE} Dogs are welcome in the office. Shelf 40 {tail}")
    assert not Fact.objects.exists()
    results = found(cast.member, "pets at work")
    assert results[0]["text"].index("Dogs are welcome") > 1800
    assert len({each["text"] for each in results}) == len(results)
    assert "$29" in ask(actor=actor(cast.member), question=QUESTION).headline


def test_a_later_message_replaces_what_a_file_says(cast):
    add(cast, PRICE, day=MARCH)
    cast.say(cast.pricing, cast.member, "Heron plan goes up to $49 a month.", "2026-03-24 10:00")
    answer = ask(actor=actor(cast.member), question=QUESTION)
    assert answer.headline.startswith("$49")
    assert answer.history[0]["document"] == "prices.txt"


def test_a_file_has_the_audience_of_its_channel(cast):
    add(cast, PRICE, channel=cast.exec)
    add(cast, "Dogs are welcome in the office.", "pets.txt")
    assert found(cast.insider, "Heron")[0]["document"] == "prices.txt"
    assert not any("Heron" in str(found(person, "Heron")) for person in cast.outside_exec)
    assert found(cast.member, "dogs")
    assert not found(cast.guest, "dogs")


def test_the_same_file_is_stored_once_and_found_once(cast):
    assert add(cast, PRICE) == add(cast, PRICE, "copy.txt")
    add(cast, PRICE, channel=cast.pricing)
    assert len(found(cast.member, "Heron")) == 1


def test_deleting_a_document_leaves_none_of_it(cast):
    document = add(cast, PRICE, "heron.txt")
    assert Fact.objects.in_force().exists()
    with pytest.raises(NotAllowed):
        document_delete(actor=actor(cast.member), document_id=document.pk)
    with pytest.raises(NotFound):
        document_delete(actor=actor(cast.stranger), document_id=document.pk)
    document_delete(actor=actor(cast.operator), document_id=document.pk)
    assert tables_holding("heron") == []
    assert not TermCount.objects.exists()
    assert add(cast, PRICE) != document


def test_a_shared_file_goes_with_the_last_message_that_shared_it(cast):
    messages = [cast.post(cast.pricing, cast.member, "Here it is") for _ in range(2)]
    for number, message in enumerate(messages):
        add(cast, PRICE, channel=cast.pricing, posting=Posting(message, f"F{number}", f"https://files.test/{number}"))
    cast.delete(messages[0])
    assert found(cast.member, "Heron")[0]["permalink"].startswith("https://files.test/1")
    cast.delete(messages[1])
    assert tables_holding("heron") == []


def test_a_forgotten_passage_leaves_its_chunk(cast):
    add(cast, f"{PRICE} Dogs are welcome in the office.")
    fact_forget(actor=actor(cast.reviewer), fact_id=Fact.objects.get(value__contains="29").pk)
    assert found(cast.member, "dogs")[0]["text"] == "Dogs are welcome in the office."


def test_an_import_does_not_undo_an_erasure(cast):
    add(cast, PRICE)
    fact_erase(actor=Actor.system(cast.workspace), fact_id=Fact.objects.get().pk)
    with pytest.raises(InvalidInput, match="erased"):
        add(cast, PRICE)


@pytest.mark.parametrize("name", ["key.txt", "key.md"])
def test_credentials_are_redacted(cast, name):
    lines = "Zebra1" + "qK8vT3mZ" * 7, "Zebra2" + "x9Lp4RwB" * 7
    store(cast, "-----BEGIN PRIVATE KEY-----\n{}\n\n{}\n-----END PRIVATE KEY-----\nThat is it.".format(*lines), name)
    assert tables_holding("zebra") == []


def test_importfile_names_each_bad_file_and_goes_on(db, tmp_path, capsys, settings):
    settings.LORE_FILE_MEGABYTES = 1
    files = {"a.png": b"x", "b.txt": b"", "c.txt": b"x" * 2**21, "d.md": b" \n", "e.txt": PRICE.encode()}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InvalidInput, match="5 of 6"):
        call_command("importfile", tmp_path, tmp_path / "absent.txt", "--json")
    printed = capsys.readouterr()
    outcomes = [row["outcome"] for row in json_lines(printed.out)]
    assert outcomes == ["unsupported", "no_text", "too_large", "no_text", "text", "unavailable"]
    assert "c.txt is too large: the limit is 1 MB." in printed.err
    assert Document.objects.get().name == "e.txt"
    call_command("importfile", "--delete", "e.txt")
    assert tables_holding("heron") == []


@needs_shared_data
def test_real_files_give_their_expected_outcomes(db, capsys, settings):
    settings.LORE_EMBEDDING_MODEL = "/absent"  # embedding 117 pages would take most of this suite's time
    expected = json.loads((SHARED / "files/expected.json").read_text())
    with pytest.raises(InvalidInput):
        call_command("importfile", *(SHARED / "files" / each["file"] for each in expected), "--json")
    assert [row["outcome"] for row in json_lines(capsys.readouterr().out)] == [each["outcome"] for each in expected]
    assert Document.objects.get(name="multicolumn.pdf").passages.filter(subtype="table_row").count() == 5
    reader = Actor.system(Workspace.objects.get())
    for each in expected:
        for phrase in each["phrases"]:
            results = search(actor=reader, text=phrase)["results"]
            assert any(row["document"] == each["file"] and phrase in row["text"] for row in results), phrase


def test_a_citation_opens_the_document_for_those_who_may_read_it(cast):
    document = add(cast, f"{PRICE} <script>x</script>", channel=cast.exec)
    path = urlsplit(document.permalink).path
    assert "prices.txt" in browser(cast.insider).get("/console/documents/").text
    assert f"{PRICE}</p>" in (page := browser(cast.insider).get(path).text)
    assert "<script>x" not in page
    assert browser(cast.operator).get(path).status_code == 404
    assert browser(cast.insider).post(path).status_code == 403


def saved_in(year):
    def write(document):
        document.add_paragraph(PRICE)
        document.core_properties.modified = datetime(year, 5, 6, tzinfo=UTC)

    return word(write)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.md", f"---\nlast_updated: 2024-05-06\n---\n{PRICE}", "2024-05-06"),
        ("a.txt", f"Handbook\n\nPublished 1 May 2023. Last updated: May 6, 2024\n\n{PRICE}", "2024-05-06"),
        ("a.md", f"|Owner|Mina|\n|-|-|\n|Effective date|6 May 2024|\n\n{PRICE}", "2024-05-06"),
        ("a.html", f'<meta property="article:modified_time" content="2024-05-06T09:00:00Z">{PRICE}', "2024-05-06"),
        ("a.md", f"# Board minutes, 6 May 2024\n{PRICE}", "2024-05-06"),
        ("handbook_2024.pdf", pdf(PRICE), "2024-01-01"),
        ("a.docx", saved_in(2024), "2024-05-06"),
        ("handbook 2024.docx", saved_in(2025), "2024-01-01"),
        ("a.docx", word(lambda document: document.add_paragraph(PRICE)), None),
        ("printed today.pdf", pdf(PRICE), None),
        ("roadmap 2099.txt", PRICE, None),
        ("a.txt", "We were founded on 6 May 2014.\nDue date: 6 May 2024", None),
        ("a.csv", "Date,Amount\n2024-05-06,$5\n2024-05-07,$6", None),
    ],
    ids=range(13),
)
def test_a_file_takes_its_own_date_or_none(cast, name, content, expected):
    document = store(cast, content, name)
    assert (document.at.date().isoformat() if document.is_dated else None) == expected


def test_a_given_date_outranks_the_files_own_which_outranks_its_message(cast):
    message, dated = cast.post(cast.pricing, cast.member, "Here it is"), f"Updated 6 May 2024\n\n{PRICE}"
    shared = {"channel": cast.pricing, "posting": Posting(message, "F1", "")}
    assert store(cast, "Dogs are welcome.", "pets.txt", **shared).at == message.at
    assert store(cast, dated, **shared).at.date() == date(2024, 5, 6)
    document = store(cast, dated, channel=cast.pricing, day=MARCH)
    assert {each.at.date() for each in document.passages.all()} == {MARCH}
    with pytest.raises(InvalidInput, match="future"):
        store(cast, PRICE, day=date(2099, 1, 1))


def prices_found(cast):
    return sorted(each["passage"][18:21] for each in found(cast.member, "Heron") if "passage" in each)


@pytest.mark.parametrize(
    ("first", "second", "standing"),
    [
        ("prices.txt", "prices.txt", ["$49"]),
        ("Prices_draft.txt", "prices FINAL (1).md", ["$49"]),
        ("prices v10.txt", "prices v9.txt", ["$29"]),
        ("minutes 2026-03-01.txt", "minutes 2026-04-01.txt", ["$29", "$49"]),
    ],
)
def test_a_new_version_replaces_the_old(cast, first, second, standing):
    store(cast, PRICE, first), store(cast, PRICE.replace("29", "49"), second)
    assert prices_found(cast) == standing


def test_the_old_version_answers_again_once_the_new_is_deleted(cast):
    _, second, third = (add(cast, PRICE.replace("29", price)) for price in ("29", "39", "49"))
    assert [fact.value for fact in Fact.objects.in_force()] == ["$49 a month"]
    document_delete(actor=actor(cast.operator), document_id=second.pk)
    assert prices_found(cast) == ["$49"]
    document_delete(actor=actor(cast.operator), document_id=third.pk)
    assert prices_found(cast) == ["$29"]


def test_a_guests_file_an_unlike_one_and_another_channels_replace_nothing(cast):
    store(cast, PRICE, channel=cast.partners, day=date(2025, 1, 1))
    store(cast, "Dogs are welcome in the office.", channel=cast.partners)
    posting = Posting(cast.post(cast.partners, cast.guest, "Mine"), "F1", "")
    store(cast, PRICE.replace("29", "19"), "prices v2.txt", channel=cast.partners, posting=posting)
    store(cast, PRICE.replace("29", "49"), channel=cast.general)
    assert not Document.objects.exclude(replaced_by=None).exists()


def test_importfile_keeps_namesakes_and_says_what_it_left_out(db, tmp_path, capsys, settings):
    settings.LORE_EMBEDDING_MODEL = "/absent"
    for folder, price in (("eu", "29"), ("us", "49")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "prices.txt").write_text(PRICE.replace("29", price))
        os.utime(tmp_path / folder / "prices.txt", (1e9, 1e9))
    (tmp_path / "mixed.pdf").write_bytes(pdf("Typed.", lambda page: page.image(png(), 0, 0, 210, 297)))
    call_command("importfile", tmp_path)
    assert capsys.readouterr().out.splitlines() == [
        "prices.txt: added, 1 page, with no date",
        "mixed.pdf: added, 2 pages, with no date. Page 2 is a scan, and was not read. "
        "Run OCR on the file, and add it again",
        "prices.txt: added, 1 page, with no date",
    ]


def test_no_row_of_a_table_becomes_a_fact(cast):
    add(cast, "Plan,Price\nHeron,$29 a month\nIbis,$49 a month", "prices.csv")
    assert not Fact.objects.exists()


def test_a_credential_in_a_cell_or_a_heading_is_redacted(cast):
    store(cast, "# Key xoxb-1234567890-zebra\n|Host|Password|\n|-|-|\n|db1|zebra123!|", "hosts.md")
    assert tables_holding("zebra") == []


def test_retention_counts_from_when_a_file_was_added(cast, settings):
    settings.LORE_RETENTION_DAYS = 30
    store(cast, PRICE, day=date(2020, 1, 1))
    assert apply_retention(cast.workspace) == 0
    with time_machine.travel(datetime(2099, 1, 1, tzinfo=UTC)):
        assert apply_retention(cast.workspace) == 1


def test_a_workbook_is_added_with_a_date_in_the_console_and_over_rest(cast):
    def upload(price):
        def write(book):
            for row in (["Plan", "Price"], ["Heron", price]):
                book.active.append(row)
            book.create_sheet("Old").sheet_state = "hidden"

        return SimpleUploadedFile("plans.xlsx", workbook(write))

    first = Rest(cast.member).ok("POST /documents", {"file": upload("$29"), "date": "2024-05-06"})
    assert (first["at"][:10], first["dating"]) == ("2024-05-06", "given")
    assert first["notices"] == ["Sheet 2 is hidden, and was left out."]
    page = browser(cast.member).post("/console/documents/", {"files": upload("$49"), "date": "2025-05-06"}, follow=True)
    assert "It replaces the earlier plans.xlsx." in page.text
    assert [each["text"] for each in found(cast.member, "Heron")] == ["Sheet\n| Plan: Heron | Price: $49 |"]


def test_a_forgotten_sentence_stays_so_in_the_next_version(cast):
    add(cast, f"{PRICE} Dogs are welcome in the office.")
    fact_forget(actor=actor(cast.reviewer), fact_id=Fact.objects.get(value__contains="29").pk)
    store(cast, f"{PRICE} Cats are welcome in the office.")
    assert [each["text"] for each in found(cast.member, "Heron office")] == ["Cats are welcome in the office."]
