"""Each query costs every search or question its time, so a new one must be a choice."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.search.results import search
from research.answering.evidence import searched
from research.respond import respond
from tests.cast import actor

QUESTION = "What is the price of the Pro plan?"


def count_queries(work):
    with CaptureQueriesContext(connection) as captured:
        work()
    return len(captured)


def counts_for(reader):
    return {
        "search": count_queries(lambda: search(actor=reader, text=QUESTION, limit=50)),
        "evidence": count_queries(lambda: searched(reader, QUESTION).build()),
        "ask": count_queries(lambda: respond(actor=reader, question=QUESTION)),
    }


def test_search_and_ask_take_a_fixed_number_of_queries(cast):
    cast.post(cast.pricing, cast.member, "The price of the Pro plan is $29 a month.", "2026-03-02 10:00")
    cast.say(cast.pricing, cast.member, "We changed the price of the Pro plan to $49 a month.", "2026-04-02 10:00")
    few = counts_for(actor(cast.member))

    for day, person in enumerate(cast.staff * 2, 1):
        opening = cast.post(cast.general, person, "Is the Pro plan selling?", f"2026-03-{day:02} 11:00")
        cast.post(cast.general, cast.colleague, "No idea, sorry", f"2026-03-{day:02} 11:05", reply_to=opening)
    cast.settle()
    many = counts_for(actor(cast.member))

    assert (many["search"], many["evidence"]) == (14, 21)
    assert many["ask"] <= 49
    # The hits after the first dozen take one more query for their neighbours, and a further round of candidates one.
    assert few == {"search": many["search"], "evidence": many["evidence"] - 1, "ask": many["ask"] - 2}
