from datetime import date

import pytest

from lore_project.benchmark.company import GUEST, Company
from lore_project.benchmark.queries import reader
from memory.access import Door
from memory.models import Message
from slackbot.export.importer import Options, export_import
from tests.helpers import json_lines, lore


def test_a_seed_gives_one_company_of_the_size_asked_for_with_a_guest_who_sees_a_hundredth(db, tmp_path):
    companies = [Company(2000, seed) for seed in (1, 1, 2)]
    for number, company in enumerate(companies):
        company.write_export(tmp_path / f"{number}.zip", date(2026, 6, 1), lambda count: None)
    assert companies[0].latest == companies[1].latest != companies[2].latest
    workspace, summary = export_import(path=tmp_path / "0.zip", options=Options(), door=Door.CLI)
    assert (Message.objects.count(), summary.problems) == (2000, [])
    assert 18 <= Message.objects.visible_to(reader(workspace, GUEST)).count() <= 40


@pytest.mark.install
def test_it_measures_in_a_home_of_its_own(home):
    small = "--messages 500 --synthetic --queries 4 --only search --only ask --json"
    figures = {each["measure"]: each["value"] for each in json_lines(lore(home, "benchmark", *small.split()).stdout)}
    assert figures["guest's search recall"] == 100
    assert figures["answers with the latest value"] > 0
    assert list(home.iterdir()) == []
