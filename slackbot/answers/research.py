"""`/lore research`, and the questions that the router sends the same way."""

import re
from copy import copy
from dataclasses import replace

from memory.access import Actor
from memory.errors import InvalidInput
from research.models import Route
from research.runs.trace import Stopped
from slackbot.answers.live_search import RealTimeSearch
from slackbot.answers.progress import DONE, FAILED, STOPPED, Progress
from slackbot.answers.reports import BUILDER, canvas_share, report_card
from slackbot.asking.replying import Draft, draft_for_action, question_text, reply, respond_to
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
    research(request, question_text(request, match["question"]))


def research(request: Request, text: str) -> None:
    request = with_lasting_place(request, "I'm researching that. The trace and the report go to our direct message.")
    live, progress = RealTimeSearch(request), Progress(request)
    posted = Post.objects.filter(workspace=request.slack.workspace, key=request.reply_key)
    if not request.is_public and posted.exclude(arguments__has_key="is_placeholder").exists():
        return  # the job is running again, and would make a second canvas

    def draft(actor: Actor) -> Draft:
        is_main = bool(actor.audience) or not request.is_public
        if is_main:
            progress.start()
        ending = FAILED
        try:
            found = respond_to(request, actor, text, deep=True, listener=progress.hear if is_main else None, live=live)
            ending = DONE
        except Stopped:
            ending = STOPPED
            raise
        finally:
            if is_main:
                progress.finish(ending)
        live.show(found.live)
        if found.route == Route.HIGH_CONSEQUENCE:
            return draft_for_action(request, found, actor)
        if found.report is None:
            return Draft(with_rating(answer_card(found, actor.zone), found), is_empty=found.status == "unknown")
        canvas = canvas_share(request.slack, actor, found.report) if is_main else ""
        card = with_rating(report_card(found, found.report, actor, canvas), found)
        return Draft(card, BUILDER, {"canvas": canvas}, not found.report.sources)

    try:
        reply(request, draft)
    except Stopped:
        for placeholder in posted.filter(arguments__has_key="is_placeholder"):
            post_replace(placeholder, notice(STOPPED))


def with_lasting_place(request: Request, note: str) -> Request:
    """An ephemeral reply can be neither edited nor withdrawn, so a command's canvas goes to a direct message."""
    if request.question.surface != Question.Surface.COMMAND:
        return request
    post_add(key=f"note:{request.question.key}", place=request.private_place, card=notice(note))
    question = copy(request.question)
    question.surface, question.channel_slack_id = Question.Surface.DIRECT, ""
    return replace(request, question=question)
