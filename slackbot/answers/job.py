"""The job that takes a question: a command if it is one, and otherwise an answer or research."""

from memory.access import Actor
from memory.errors import Busy, InvalidInput, NotAllowed, NotFound, OverLimit
from memory.models import Channel, Job
from memory.work.jobs import RetryLater, handles
from research.models import Route
from research.routing import RoutedQuestion
from slackbot import lanes
from slackbot.answers.live_search import RealTimeSearch
from slackbot.answers.research import reply_with_report
from slackbot.answers.small_talk import reply_to_small_talk
from slackbot.answers.summaries import reply_with_summary
from slackbot.asking.agent_view import channel_viewed, showing_status
from slackbot.asking.replying import (
    ReplyCard,
    answer_for,
    card_for_action,
    publish,
    reply,
    reply_privately,
    route_question,
)
from slackbot.asking.request import COMMANDS, Request
from slackbot.cards.answers import answer_card, rebuild_arguments
from slackbot.cards.ratings import with_rating
from slackbot.client import Slack
from slackbot.erasure import erase_asked_in
from slackbot.gaps.cards import answer_in_thread, offer_to_ask
from slackbot.models import Question
from slackbot.outgoing.blocks import notice
from slackbot.outgoing.posts import post_add
from slackbot.sync.channels import channel_watched
from slackbot.sync.files import is_reading_files

NOT_HERE = "I don't work in this conversation. Ask me in a direct message, or with /lore."
IN_TROUBLE = (
    "Something went wrong with your question. I'll keep trying, and operators see it in the console if I can't."
)
BUSY = "I have a lot of questions just now. I will answer yours as soon as I can, so there is no need to ask again."
FAILURES_BEFORE_TELLING = 3


@handles("slack.question", lanes.QUESTIONS)
def run_question(job: Job) -> None:
    row = Question.objects.filter(pk=int(job.key), text__isnull=False)
    question, slack = row.select_related("asker__workspace").first(), Slack.of(job.workspace)
    if question and slack and question.asker.is_active and not question.is_stopped:
        request = Request(slack, question, channel_of(slack, question))
        if request.is_public and request.channel and is_reading_files(request.channel, question.ts):
            raise RetryLater(0.5)
        if job.attempts >= FAILURES_BEFORE_TELLING:
            post_add(key=f"trouble:{question.key}", place=request.private_place, card=notice(IN_TROUBLE))
        with showing_status(request):
            try:
                handle_text(request, question.text or "")
            except (InvalidInput, NotAllowed, NotFound, OverLimit) as refusal:
                reply_privately(request, notice(str(refusal)))
            except Busy:
                post_add(key=f"busy:{question.key}", place=request.private_place, card=notice(BUSY))
                raise  # the job waits, and runs again
    if not row.update(text=None, response_url="", action_token="") and question:  # deleted while being answered
        erase_asked_in(job.workspace, [question.key])


def channel_of(slack: Slack, question: Question) -> Channel | None:
    if question.surface == Question.Surface.DIRECT:
        return channel_viewed(question.asker)
    return channel_watched(slack, question.channel_slack_id, to_speak=True)


def handle_text(request: Request, text: str) -> None:
    if request.question.surface == Question.Surface.CHANNEL and request.channel is None:
        raise NotAllowed(NOT_HERE)
    for command in COMMANDS:
        if match := command.pattern.fullmatch(text):
            command.handler(request, match)
            return
    if card := answer_in_thread(request, text):
        reply_privately(request, card)
    elif words := reply_to_small_talk(text):
        publish(request, request.place, ReplyCard(notice(words)))
    else:
        answer(request, text)


def answer(request: Request, markup: str) -> None:
    routed = route_question(request, markup)
    if routed.summary:
        reply_with_summary(request, routed, routed.summary)
    elif routed.kind in (Route.RESEARCH, Route.COMPLEX):
        reply_with_report(request, routed)
    else:
        reply_with_answer(request, routed)


def reply_with_answer(request: Request, routed: RoutedQuestion) -> None:
    text, live = routed.question.text, RealTimeSearch(request)

    def card_for(reader: Actor) -> ReplyCard:
        found = answer_for(reader, request, routed, live=live)
        live.show(found.live)
        if found.route == Route.HIGH_CONSEQUENCE:
            return card_for_action(request, found, reader)
        card = answer_card(found, reader.zone)
        if found.status == "unknown":
            offer_to_ask(card, request, reader, text)
        is_empty = found.status == "unknown" and not found.citations
        return ReplyCard(with_rating(card, found), "answer", rebuild_arguments(found), is_empty)

    reply(request, card_for, question=text)
