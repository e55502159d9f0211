"""`/lore research`, and the questions that are routed to research or to agents."""

import re
from contextlib import nullcontext
from copy import copy
from dataclasses import replace

from memory.access import Actor
from memory.errors import InvalidInput
from memory.work.question_queue import require_room
from research.models import Route
from research.routing import RoutedQuestion
from research.runs.trace import Stopped
from slackbot.answers.live_search import RealTimeSearch
from slackbot.answers.progress import STOPPED, showing_progress
from slackbot.answers.reports import BUILDER, canvas_share, report_card
from slackbot.asking.replying import (
    ReplyCard,
    answer_for,
    card_for_action,
    reply,
    route_question,
)
from slackbot.asking.request import Request, command
from slackbot.cards.answers import answer_card
from slackbot.cards.ratings import with_rating
from slackbot.models import Post, Question
from slackbot.outgoing.blocks import notice
from slackbot.outgoing.posts import post_add, post_replace


@command(r"research(?::?\s+(?P<question>.+))?", "research QUESTION", "a cited report, with a timeline of decisions")
def research_asked(request: Request, match: re.Match[str]) -> None:
    if not match["question"]:
        raise InvalidInput("Say what to research, as in: /lore research how our pricing has changed")
    reply_with_report(request, route_question(request, match["question"], deep=True))


def reply_with_report(request: Request, routed: RoutedQuestion) -> None:
    require_room()  # before any progress is shown
    note = "I'm researching that. The trace and the report go to our direct message."
    request = moved_to_direct_message(request, note)
    live = RealTimeSearch(request)
    posted = Post.objects.filter(workspace=request.slack.workspace, key=request.reply_key)
    if not request.is_public and posted.exclude(arguments__has_key="is_placeholder").exists():
        return  # the job is running again, and would make a second canvas

    def card_for(reader: Actor) -> ReplyCard:
        is_fuller_answer = reader != routed.actor
        with nullcontext() if is_fuller_answer else showing_progress(request) as listener:
            found = answer_for(reader, request, routed, listener=listener, live=live)
        live.show(found.live)
        if found.route == Route.HIGH_CONSEQUENCE:
            return card_for_action(request, found, reader)
        if found.report is None:
            return ReplyCard(with_rating(answer_card(found, reader.zone), found), is_empty=found.status == "unknown")
        canvas = "" if is_fuller_answer else canvas_share(request.slack, reader, found.report)
        card = with_rating(report_card(found, found.report, reader, canvas), found)
        return ReplyCard(card, BUILDER, {"canvas": canvas}, is_empty=not found.report.sources)

    try:
        reply(request, card_for)
    except Stopped:
        for placeholder in posted.filter(arguments__has_key="is_placeholder"):
            post_replace(placeholder, notice(STOPPED))


def moved_to_direct_message(request: Request, note: str) -> Request:
    """An ephemeral reply can be neither edited nor withdrawn, so a command's canvas goes to a direct message."""
    if request.question.surface != Question.Surface.COMMAND:
        return request
    post_add(key=f"note:{request.question.key}", place=request.private_place, card=notice(note))
    question = copy(request.question)
    question.surface, question.channel_slack_id = Question.Surface.DIRECT, ""
    return replace(request, question=question)
