"""Summaries, open items and the decision log in Slack."""

import re

from memory.access import Actor
from research.questions.summary_request import Kind
from research.routes.summary import request_for
from slackbot.answers.reports import BUILDER, canvas_share, canvas_url
from slackbot.answers.research import with_lasting_place
from slackbot.asking.replying import Draft, reply, respond_to
from slackbot.asking.request import Request
from slackbot.cards.ratings import with_rating
from slackbot.cards.summaries import summary_card
from slackbot.outgoing.blocks import link, section

LONGEST_LOG_IN_A_MESSAGE = 15


def summarised(request: Request, text: str) -> bool:
    """Reply, if the text asks for a summary."""
    asker = request.actor.speaking_in(request.channel) if request.is_public and request.channel else request.actor
    wanted = request_for(asker, text, conversation=request.conversation, here=request.channel)
    if wanted is None:
        return False
    is_log = wanted.kind == Kind.LOG
    if is_log:
        request = with_lasting_place(request, "The decision log goes to our direct message.")

    def draft(actor: Actor) -> Draft:
        is_main = bool(actor.audience) or not request.is_public
        if not is_main and (wanted.channels or wanted.thread) and not wanted.obstacle:
            return Draft(None)  # the asker sees no more of that place than everyone does
        found = respond_to(request, actor, text)
        is_long = len(found.details) > LONGEST_LOG_IN_A_MESSAGE or re.search(r"\bcanvas\b", text, re.IGNORECASE)
        canvas = (
            canvas_share(request.slack, actor, found.report) if is_log and is_long and is_main and found.report else ""
        )
        blocks = [section(link(canvas_url(actor.workspace, canvas), "Open the log"))] if canvas else None
        card = with_rating(summary_card(found, blocks), found)
        return Draft(card, BUILDER, {"canvas": canvas}, is_empty=not found.details)

    reply(request, draft)
    return True
