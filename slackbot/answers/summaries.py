"""Summaries, open items and the decision log in Slack."""

import re

from memory.access import Actor
from research.questions.summary_request import SummaryKind, SummaryRequest
from research.routing import RoutedQuestion
from slackbot.answers.reports import BUILDER, canvas_share, canvas_url
from slackbot.answers.research import moved_to_direct_message
from slackbot.asking.replying import ReplyCard, answer_for, reply
from slackbot.asking.request import Request
from slackbot.cards.ratings import with_rating
from slackbot.cards.summaries import summary_card
from slackbot.outgoing.blocks import link, section

LONGEST_LOG_IN_A_MESSAGE = 15
CANVAS = re.compile(r"\bcanvas\b", re.IGNORECASE)


def reply_with_summary(request: Request, routed: RoutedQuestion, summary: SummaryRequest) -> None:
    is_log = summary.kind == SummaryKind.LOG
    if is_log:
        request = moved_to_direct_message(request, "The decision log goes to our direct message.")

    def card_for(reader: Actor) -> ReplyCard:
        is_fuller_answer = reader != routed.actor
        if is_fuller_answer and (summary.channels or summary.thread) and not summary.obstacle:
            return ReplyCard(None)  # the asker sees no more of that channel or thread than everyone does
        found = answer_for(reader, request, routed)
        wants_canvas = len(found.details) > LONGEST_LOG_IN_A_MESSAGE or CANVAS.search(routed.question.text)
        canvas = ""
        if is_log and wants_canvas and found.report and not is_fuller_answer:
            canvas = canvas_share(request.slack, reader, found.report)
        blocks = [section(link(canvas_url(reader.workspace, canvas), "Open the log"))] if canvas else None
        card = with_rating(summary_card(found, blocks), found)
        return ReplyCard(card, BUILDER, {"canvas": canvas}, is_empty=not found.details)

    reply(request, card_for)
