from datetime import date, timedelta

import pytest

from lore_project.benchmark.corpus import GUEST, Corpus
from lore_project.benchmark.queries import reader
from lore_project.benchmark.questions import questions_from
from lore_project.demo.sample import write_export
from memory.access import Door
from memory.models import Message
from slackbot.export.importer import Options, export_import
from tests.helpers import json_lines, lore


def test_an_export_is_repeated_to_the_size_asked_for_with_its_threads_whole(db, tmp_path):
    write_export(source := tmp_path / "source.zip", date(2020, 1, 1))
    corpus, today = Corpus.read([source], date(2026, 6, 1)), date(2026, 6, 1)
    size = 2 * len(corpus.said) + 10
    corpus.write_export(tmp_path / "export.zip", size, lambda count: None)
    workspace, summary = export_import(path=tmp_path / "export.zip", options=Options(), door=Door.CLI)
    assert (Message.objects.count(), summary.problems) == (size, [])

    first, second = (Message.objects.filter(channel__slack_id__startswith=f"C{n}X").order_by("at") for n in (0, 1))
    assert first.last().at.date() == today - timedelta(days=1)
    assert [(each.text, each.at + timedelta(days=7)) for each in second] == [(each.text, each.at) for each in first]
    assert set() < {each.thread_ts for each in second} - {""} <= {each.ts for each in second}
    assert 0 < Message.objects.visible_to(reader(workspace, GUEST)).count() < size / 10
    assert (
        questions_from(workspace, 5, seed=1) == questions_from(workspace, 5, seed=1) != questions_from(workspace, 5, 2)
    )


@pytest.mark.install
def test_it_times_every_door_in_a_home_of_its_own(home):
    small = "--messages 500 --synthetic --queries 1 --only search --only doors --only growth --json"
    figures = {each["measure"]: each["value"] for each in json_lines(lore(home, "benchmark", *small.split()).stdout)}
    assert figures["guest's search recall"] == 100
    doors = {measure.removeprefix("ask: ") for measure in figures if measure.startswith("ask: ")}
    assert doors == {"command line", "Slack", "REST", "MCP", "console"}
    assert list(home.iterdir()) == []
