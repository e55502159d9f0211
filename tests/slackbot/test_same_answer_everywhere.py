"""One question, one answer: on the command line, in the console, in Slack, over REST and over MCP."""

import html
import json

from tests.api.conftest import on_this_database, server  # noqa: F401
from tests.api.helpers import Rest, call_tools, key_for
from tests.console.helpers import browser
from tests.helpers import lore as run_command
from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import CHIEF, COLLEAGUE, INSIDER, MEMBER

QUESTION = "How much is the Pro plan?"


def test_each_reader_gets_the_same_answer_however_they_ask(lore, team, home, server, on_this_database):  # noqa: F811
    said = [
        lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.", days_ago=20),
        lore.say(team.general, COLLEAGUE, "We changed the Pro plan to $49 a month.", days_ago=10),
        lore.say(team.exec, CHIEF, "We are raising the Pro plan to $79 a month.", days_ago=2),
    ]
    readers = {MEMBER: ("$49", said[:2]), INSIDER: ("$79", said)}
    lines = "".join(json.dumps({"question": QUESTION, "as": user}) + "\n" for user in readers)
    printed = run_command(home, "ask", "-", "--json", stdin=lines, **on_this_database).stdout.splitlines()

    for line, (user, (price, known)) in zip(printed, readers.items(), strict=True):
        person, answer = lore.person(user), json.loads(line)
        sources = [*answer["history"], *answer["citations"]]
        assert answer["headline"].startswith(price)
        assert {source["message"].split("/")[1] for source in sources} == {message["ts"] for message in known}

        key, parts = key_for(person), ("status", "headline", "text", "citations", "history", "fact_id")
        (over_mcp,) = call_tools(server, key, ("lore_ask", {"question": QUESTION}))
        for other in (Rest(token=key).ok("POST /ask", {"question": QUESTION}), over_mcp.structured_content):
            assert {part: without_blanks(other[part]) for part in parts} == {
                part: without_blanks(answer[part]) for part in parts
            }

        page = html.unescape(browser(person).post("/console/ask/", {"question": QUESTION}, follow=True).text)
        for text in (page, shown(lore.tell(user, QUESTION))):
            assert answer["text"].splitlines()[0] in text
            assert all(source["permalink"] in text for source in sources)
            assert ("$79" in text) == (price == "$79")


def without_blanks(part):
    """REST and MCP spell out the fields that a source lacks."""
    if isinstance(part, list):
        return [{name: value for name, value in source.items() if value} for source in part]
    return part
