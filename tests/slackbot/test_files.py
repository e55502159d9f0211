from memory.models import Document
from tests.files import pdf, png
from tests.helpers import tables_holding
from tests.slackbot.fake.files import delete_file, share
from tests.slackbot.fake.limits import shown
from tests.slackbot.fake.team import reactions
from tests.slackbot.scene import INSIDER, MEMBER

PRICE = "The Heron plan is $29 a month."
QUESTION = "how much is the Heron plan?"


def test_a_shared_file_answers_for_its_channel_until_it_is_deleted(lore, team):
    first, second = (share(team, team.exec, INSIDER, "plans.pdf", content) for content in [pdf("Hello.", PRICE)] * 2)
    lore.settle()
    assert reactions(first) == reactions(second) == ["page_facing_up"]
    assert Document.objects.count() == 1
    assert "$29" not in shown(lore.command(team.general, MEMBER, QUESTION))
    card = lore.ask(team.exec, INSIDER, QUESTION)
    assert "$29" in shown(card)
    assert "#page=2|plans.pdf, page 2" in shown(card)

    delete_file(team, first)
    lore.restart()
    assert "$29" in shown(lore.command(team.exec, INSIDER, QUESTION))
    with team.unheard():
        delete_file(team, second)
        second["text"] = "Never mind"
    lore.restart()
    assert "$29" not in shown(card)
    assert tables_holding("29 a month") == []


def test_a_question_waits_for_the_file_that_it_came_with(lore, team):
    question = share(team, team.general, MEMBER, "plans.txt", PRICE.encode(), f"@Lore {QUESTION}")
    lore.settle()
    assert "$29" in shown(team.posts(team.general, question)[-1])


def test_each_file_that_cannot_be_read_gets_a_notice_and_the_rest_go_on(lore, team):
    here = f"http://{team.server.host}"
    cases = {
        "locked.pdf is locked": {"content": pdf(PRICE, password="sesame")},
        "big.txt is too large": {"size": 10**9},
        "page.txt could not be fetched: Slack sent a sign-in page": {"is_locked_out": True},
        "away.txt could not be fetched: it is kept outside": {"redirect": here.replace("127.0.0.1", "localhost")},
        "drive.txt could not be fetched: it is kept outside": {"mode": "external"},
        "shot.png is of an unsupported type": {"mimetype": "image/png"},
    }
    for expected, more in cases.items():
        share(team, team.general, MEMBER, expected.split()[0], **{"content": b"Words"} | more)
    share(team, team.general, MEMBER, "another.png", b"x", mimetype="image/png")
    good = share(team, team.general, MEMBER, "good.txt", PRICE.encode(), redirect=here)
    lore.settle()
    assert len(team.ephemerals) == len(cases)
    assert all(any(shown(each).startswith(expected) for each in team.ephemerals) for expected in cases)
    assert reactions(good) == ["page_facing_up"]


def test_a_web_page_is_read_and_the_sharer_hears_of_scanned_pages(lore, team):
    share(team, team.general, MEMBER, "plans.html", f"<!DOCTYPE html><p>{PRICE}".encode(), mimetype="text/html")
    share(team, team.general, MEMBER, "mixed.pdf", pdf("Typed.", lambda page: page.image(png(), 0, 0, 210, 297)))
    lore.settle()
    assert [shown(each)[:35] for each in team.ephemerals] == ["I read mixed.pdf. Page 2 is a scan,"]
    assert "$29" in shown(lore.ask(team.general, MEMBER, QUESTION))


def test_a_backfill_reads_files_in_silence(unconnected, team):
    with team.unheard():
        good = share(team, team.general, MEMBER, "plans.txt", PRICE.encode())
        share(team, team.general, MEMBER, "empty.txt", b"")
    unconnected.connect().settle()
    assert Document.objects.get().name == "plans.txt"
    assert (reactions(good), team.ephemerals) == ([], [])


def test_a_late_copy_of_a_message_takes_no_file_from_it(lore, team):
    message = share(team, team.general, MEMBER, "plans.pdf", pdf(PRICE))
    before = {"ts": message["ts"], "user": MEMBER, "text": "The file follows."}
    team.edit(team.general, message, "Here it is.")
    lore.settle()
    team.announce(team.general, before)
    lore.settle()
    assert Document.objects.live().count() == 1
