"""Decide how a question will be answered. Routing asks no model and records nothing."""

from dataclasses import dataclass, replace
from datetime import date

from memory.access import Actor
from memory.armor import instructs
from memory.errors import InvalidInput
from memory.models import Channel
from memory.models.exposure import exposure_of_question
from memory.screening.redact import clean, screen
from memory.search.query import checked_text
from research.agents.composition import Composition, composition_for, resolve_auto_team
from research.models import Route, Run
from research.questions.kinds import kind_of
from research.questions.summary_request import SummaryRequest, summary_request_for
from research.runs.follow_ups import earlier_run, standalone_question
from research.runs.lookups import writing_integrations

LONGEST_CONVERSATION_NAME = 200
RESEARCH_IS_OFF = "Research is switched off in this workspace, so this is the short answer."


@dataclass(frozen=True)
class AskedQuestion:
    text: str
    as_of: date | None = None
    """Answer as things stood at the end of this day."""
    deep: bool = False
    """Research it, even if it looks simple."""
    conversation: str = ""
    """Questions that share this follow on from each other. In Slack it is `CHANNEL_ID/thread_ts`."""
    asked_in: str = ""
    """The Slack message that asked, as `CHANNEL_ID/ts`. Erasing that message erases the run."""
    channel: Channel | None = None
    """The channel that a request for a summary means when it names none."""


@dataclass(frozen=True)
class RoutedQuestion:
    actor: Actor
    question: AskedQuestion
    kind: Route
    """The route that its wording calls for."""
    composition: Composition
    """What will answer it: the route that it takes, with any agents."""
    follows: Run | None = None
    """The earlier run of its conversation."""
    summary: SummaryRequest | None = None
    """Set when it asks for a summary or a list."""
    notice: str = ""
    """Tells the asker why a simpler route was taken."""


def route(actor: Actor, question: AskedQuestion) -> RoutedQuestion:
    question = cleaned(question)
    follows = earlier_run(actor, question.conversation, question.text)
    standalone = standalone_question(question.text, follows)
    kind = kind_for(actor, question.text)
    may_be_summary = kind != Route.HIGH_CONSEQUENCE and not question.deep
    if may_be_summary and (summary := summary_asked_for(actor, question, standalone)):
        return RoutedQuestion(actor, question, Route.SIMPLE, Composition(Route.SIMPLE), follows, summary)
    wanted = composition_for(actor, Route.RESEARCH if question.deep and kind == Route.SIMPLE else kind)
    composition, notice = usable_composition(wanted, actor, kind, standalone)
    return RoutedQuestion(actor, question, kind, composition, follows, notice=notice)


def route_to(wanted: Composition, actor: Actor, question: AskedQuestion) -> RoutedQuestion:
    """Send a question to a chosen composition, to try that out. A request to act still needs an approval."""
    question = cleaned(question)
    kind = kind_for(replace(actor, public_only=True), question.text)
    if kind == Route.HIGH_CONSEQUENCE:
        wanted = Composition(kind)
    composition, notice = usable_composition(wanted, actor, kind, question.text)
    return RoutedQuestion(actor, question, kind, composition, notice=notice)


def cleaned(question: AskedQuestion) -> AskedQuestion:
    """Check its length, and redact any credentials in it."""
    if len(question.conversation) > LONGEST_CONVERSATION_NAME:
        raise InvalidInput(f"A conversation's name holds at most {LONGEST_CONVERSATION_NAME} characters.")
    return replace(question, text=screen(checked_text(question.text)), conversation=clean(question.conversation))


def kind_for(actor: Actor, text: str) -> Route:
    return kind_of(text, [each.tool for each in writing_integrations(actor)])


def summary_asked_for(actor: Actor, question: AskedQuestion, standalone: str) -> SummaryRequest | None:
    """A follow-up such as "is that done now?" asks for a status only once its subject is written out."""
    for text in dict.fromkeys([question.text, standalone]):
        if summary := summary_request_for(actor, text, question.as_of, question.conversation, question.channel):
            return summary
    return None


def usable_composition(wanted: Composition, actor: Actor, kind: Route, text: str) -> tuple[Composition, str]:
    """The wanted composition if it can take this question. Otherwise a simpler one, and a notice that says why."""
    if wanted.route in (Route.RESEARCH, Route.COMPLEX) and not actor.workspace.policy.research:
        return Composition(Route.SIMPLE), RESEARCH_IS_OFF
    composition = resolve_auto_team(wanted, actor.workspace, kind)
    if composition.members and (obstacle := obstacle_to_agents(actor, text, composition)):
        fallback = Composition(route_without_agents(kind), endpoint=composition.endpoint)
        return fallback, f"{obstacle}, so it took the {fallback.route} route and no agent took part."
    return composition, ""


def obstacle_to_agents(actor: Actor, question: str, composition: Composition) -> str:
    """Why its agents cannot take this question, if they cannot."""
    if not (endpoints := composition.endpoints(actor.workspace)):
        return "No language model is set"
    if not any(each.may_read(exposure_of_question(actor)) for each in endpoints):
        return "The language model may not read a question that was asked here"
    return "The question tries to give the model instructions" if instructs(question) else ""


def route_without_agents(kind: str) -> Route:
    return Route.SIMPLE if kind == Route.SIMPLE else Route.RESEARCH
