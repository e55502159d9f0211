"""Show each phase of research as it ends: in a stream, or else by editing one message.

Only summaries are shown. They hold counts and none of people's words, so no erasure needs to reach them.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memory.errors import NotAllowed
from memory.models import Person
from memory.work.jobs import RetryLater
from research.runs.trace import Listener, Phase, Stopped
from slackbot.asking.agent_view import try_call
from slackbot.asking.request import Request
from slackbot.client import Slack, SlackRefused, SlackUnavailable
from slackbot.intake.handlers import Interaction, on_event, on_interaction
from slackbot.markup import Json, string
from slackbot.models import Question
from slackbot.outgoing.blocks import Card, actions, button, escape, section
from slackbot.outgoing.posts import post_add, post_replace
from slackbot.records import slack_id, stamp

AT_WORK = "Researching…"
DONE = "Research done."
STOPPED = "Stopped."
FAILED = "The research failed."


class Progress:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.slack = request.slack
        self.question = request.question
        self.phases: list[Phase] = []
        self.stream: dict[str, str] = {}

    def start(self) -> None:
        question = self.question
        if question.thread_ts and self.slack.installation.is_agent:
            with suppress(SlackRefused, SlackUnavailable, RetryLater):
                started = self.slack.call(
                    "chat.startStream",
                    channel=question.channel_slack_id,
                    thread_ts=question.thread_ts,
                    recipient_user_id=question.asker.slack_id,
                    recipient_team_id=self.slack.workspace.slack_id,
                    task_display_mode="plan",
                    chunks=[{"type": "plan_update", "title": AT_WORK}],
                )
                self.stream = {"channel": question.channel_slack_id, "ts": string(started.get("ts"))}
        if not self.stream:
            self.edit(AT_WORK)
        else:
            self.set_status("processing")

    def set_status(self, status: str) -> None:
        """A stream has no button: Slack shows its own Stop while the session is at work, as it is in any DM."""
        if self.request.is_public:
            where = {"channel_id": self.question.channel_slack_id, "thread_ts": self.question.thread_ts}
            try_call(self.slack, "agents.sessions.setStatus", status=status, **where)

    def show_phase(self, phase: Phase) -> None:
        if not Question.objects.filter(pk=self.question.pk, text__isnull=False, is_stopped=False).exists():
            raise Stopped
        self.phases.append(phase)
        if not self.stream:
            self.edit(AT_WORK)
            return
        task = {"id": phase.name.lower(), "title": phase.name, "status": "complete", "output": phase.summary[:256]}
        try:
            self.slack.call("chat.appendStream", chunks=[{"type": "task_update", **task}], **self.stream)
        except SlackRefused as refusal:
            if refusal.code == "stopped_by_user":
                raise Stopped from None
        except (SlackUnavailable, RetryLater):
            pass  # a missing line of the trace is no reason to lose the report

    def finish(self, title: str) -> None:
        if not self.stream:
            self.edit(title)
            return
        if not try_call(self.slack, "chat.stopStream", chunks=[{"type": "plan_update", "title": title}], **self.stream):
            try_call(self.slack, "chat.update", parse="none", **self.stream | self.card(title).content())
        self.set_status("active")

    def card(self, title: str) -> Card:
        lines = [f"*{title}*", *(f"✓ {phase.name}: {escape(phase.summary)}" for phase in self.phases)]
        stop = [actions(button("Stop", "research_stop", str(self.question.pk)))] if title == AT_WORK else []
        return Card(title, [section("\n".join(lines)), *stop])

    def edit(self, title: str) -> None:
        card = self.card(title)
        post = post_add(key=f"trace:{self.question.key}", place=self.request.place, card=card)
        if self.phases or title != AT_WORK:
            post_replace(post, card)


@contextmanager
def showing_progress(request: Request) -> Iterator[Listener]:
    """Gives the listener for a run, and shows how the run ended."""
    progress = Progress(request)
    progress.start()
    ending = FAILED
    try:
        yield progress.show_phase
        ending = DONE
    except Stopped:
        ending = STOPPED
        raise
    finally:
        progress.finish(ending)


def research_stop(person: Person, **which: object) -> None:
    """The run ends with the phase that it is in."""
    Question.objects.filter(asker=person, text__isnull=False, **which).update(is_stopped=True)


@on_interaction("research_stop")
def stop_clicked(interaction: Interaction) -> None:
    person = interaction.actor.require_person()
    value = interaction.value
    if not (value.isdecimal() and Question.objects.filter(asker=person, pk=int(value)).exists()):
        raise NotAllowed("Only the person who asked can stop this.")
    research_stop(person, pk=int(value))


@on_event("agent_session_stopped")
def session_stopped(slack: Slack, event: Json) -> None:
    channel = slack_id(event.get("channel"))
    thread_ts = stamp(event.get("thread_ts"))
    if person := slack.workspace.people.filter(slack_id=slack_id(event.get("user"))).first():
        research_stop(person, channel_slack_id=channel, thread_ts=thread_ts)
    try_call(slack, "agents.sessions.setStatus", status="active", channel_id=channel, thread_ts=thread_ts)
