"""Tell a request for a summary from an ordinary question, and read its channels, period, person and topic.

A request is taken only when all of its words are accounted for. "What did we decide here?" is one, and
"what did we decide about pricing?" goes to the reader.
"""

import re
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from django.db.models import Q
from django.utils import timezone

from memory.access import Actor
from memory.citations.references import PERMALINK, message_named
from memory.conversations.pages import readable
from memory.models import Channel, Message, Person
from memory.search.query import people_called
from memory.text.dates import Period
from memory.text.terms import stem
from research.questions import summary_phrases
from research.questions.periods import period_in
from research.questions.summary_phrases import any_of


class SummaryKind(StrEnum):
    THREAD = "thread"
    PERIOD = "period"
    CHANGES = "changes"
    OPEN = "open"
    OVERDUE = "overdue"
    STATUS = "status"
    EXPERTS = "experts"
    ACTIVITY = "activity"
    LOG = "log"


# Asked in a channel, these are about it.
LOCAL_KINDS = (SummaryKind.PERIOD, SummaryKind.OPEN, SummaryKind.LOG)


@dataclass
class SummaryRequest:
    kind: SummaryKind
    channels: list[Channel] = field(default_factory=list)
    """With none, all that the reader may see."""
    period: Period | None = None
    people: list[Person] = field(default_factory=list)
    topic: str = ""
    thread: Message | None = None
    """Any message of the conversation that is meant."""
    is_last_meeting: bool = False
    obstacle: str = ""
    """Why it cannot be met."""


MAX_NAMES = 12
WANTS_A_LIST = re.compile(r"\bi(?: need| want| would like|'d like| get| have| see) (?:a|the|all)\b")
WORD = re.compile(r"\w[\w.'-]*\w|\w")
CLAUSE_END = re.compile(r"[?!;,—]|[.:](?:\s|$)| - ")
NAME = r"(?P<name>\w[\w-]*)"
MARKED_CHANNEL = rf"(?<!\w)(?:in:#?|#(?!\d+\b)){NAME}"
ENDS_A_NAME = r"since|for|in|from|over|during|this|last|today|yesterday|lately|recently|while|and|between|please|\d+"
BARE_CHANNELS = [rf"\b(?:the )?{NAME} channel\b", rf"(?<![\w.-]){NAME}(?= *(?:$|[?!,]|\.(?!\w)| (?:{ENDS_A_NAME})\b))"]
# In "what did we decide about pricing?" the last word is a topic, even if a channel has the same name.
BEFORE_A_TOPIC = re.compile(r"\b(?:about|regarding|(?:decided?|decisions?|agreed?|settled?) on) (?:the |our )?$")
TRAILING_WORDS = re.compile(
    r"(?: (?:now|currently|these days|lately|so far|please|pls|here|at|in|on|for|stuff|best)){1,5}$"
)
PLAIN_CUES = [
    (any_of(summary_phrases.LOG), SummaryKind.LOG),
    (any_of(summary_phrases.OVERDUE), SummaryKind.OVERDUE),
    (any_of(summary_phrases.ABSENCE), SummaryKind.PERIOD),
    (any_of(summary_phrases.OWED), SummaryKind.OPEN),
    (any_of(summary_phrases.SUMMARY), SummaryKind.PERIOD),
]
HINTS = [
    (any_of(summary_phrases.PROMISED), SummaryKind.OPEN),
    (any_of(summary_phrases.DECIDED), SummaryKind.CHANGES),
    (any_of(summary_phrases.NEWS), SummaryKind.PERIOD),
]
ASKS_ONE_THING = re.compile(
    r"^\W*(?:(?:so|and|ok|but) )?(?:who|when|why|which(?! (?:questions|items|tasks|things|decisions))|"
    r"where(?! did| are we| do \w+ stand)|how(?! did))\b(?!.*\bwhat\b)"
)


def summary_request_for(
    actor: Actor, question: str, as_of: date | None = None, conversation: str = "", here: Channel | None = None
) -> SummaryRequest | None:
    """None for an ordinary question. A conversation that is named `CHANNEL_ID/ts` is the thread where it was asked."""
    channel, _, ts = conversation.partition("/")
    in_thread = readable(actor).filter(Q(ts=ts) | Q(thread_ts=ts), channel__slack_id=channel, document=None)
    thread = in_thread.order_by("at").first() if ts else None
    here = here and Channel.objects.visible_to(actor).filter(pk=here.pk).first()
    today = as_of or timezone.localdate(timezone=actor.zone)
    return request_in(actor, question, today, here=here, thread=thread)


def request_in(
    actor: Actor, question: str, today: date, *, here: Channel | None = None, thread: Message | None = None
) -> SummaryRequest | None:
    """`here` and `thread` are where it was asked."""
    text = " ".join(PERMALINK.sub(" ", question).lower().replace("’", "'").replace("tl;", "tl").split())
    topical = (*summary_phrases.STATUS, *summary_phrases.EXPERTS, summary_phrases.ACTIVITY)
    if not (summary_phrases.CUES.search(text) or any(re.search(each, text) for each in topical)):
        return None
    request = SummaryRequest(SummaryKind.PERIOD)
    if (link := PERMALINK.search(question)) and (named := message_named(link[0].rstrip("?.,)"))):
        request.thread = readable(actor).filter(named).first()
        request.obstacle = "" if request.thread else "I have no such message."
    text = without_channels(actor, text, request, [MARKED_CHANNEL])
    if read_activity(actor, text, today, request) or read_topic(text, today, request):
        request.thread, request.topic = None, as_typed(request.topic, question)
        return request
    request.period, text = period_in(without_channels(actor, text, request, BARE_CHANNELS), today)
    names_thread = bool(summary_phrases.THREAD.search(text))
    has_scope = bool(request.channels or request.period or link)
    points_elsewhere = re.search(r"\b(?:channel|last|previous)\b", text)
    if thread and not points_elsewhere and (names_thread or not has_scope):
        request.thread = request.thread or thread
    if not read_kind(actor, text, request):
        return None
    settle_scope(request, text, here, names_thread)
    request.topic = as_typed(request.topic, question)
    return request


def settle_scope(request: SummaryRequest, text: str, here: Channel | None, names_thread: bool) -> None:
    """Once the kind is known, decide whether the request is about a thread, this channel or everything."""
    is_wider_than_thread = request.topic or request.kind in (SummaryKind.LOG, SummaryKind.OVERDUE)
    if is_wider_than_thread or (request.people and not names_thread):
        request.thread = None
    if request.thread and request.kind in (SummaryKind.PERIOD, SummaryKind.CHANGES):
        request.kind = SummaryKind.THREAD
    is_log_of_topic = request.kind == SummaryKind.LOG and request.topic
    is_local_by_kind = request.kind in LOCAL_KINDS and not request.people and not is_log_of_topic
    means_here = is_local_by_kind or names_thread or re.search(r"\b(?:here|this)\b", text)
    if here and means_here and not request.channels and not summary_phrases.EVERYWHERE.search(text):
        request.channels = [here]
    if names_thread and not (request.thread or request.channels or request.period or request.obstacle):
        request.obstacle = "I can't tell which thread you mean. Ask me in it, or give me its link."
    request.is_last_meeting = not request.period and bool(names_thread or summary_phrases.MEETING.search(text))


def as_typed(topic: str, question: str) -> str:
    return match[0] if (match := re.search(re.escape(topic), question, re.IGNORECASE)) else topic


def without_channels(actor: Actor, text: str, request: SummaryRequest, patterns: list[str]) -> str:
    """Move the channels that the text names into the request. A hidden channel looks like a missing one."""
    known = {key.lower(): each for each in Channel.objects.visible_to(actor) for key in (each.slack_id, each.name)}

    def take_channel(match: re.Match[str]) -> str:
        name = match["name"]
        if match[0] == name and BEFORE_A_TOPIC.search(match.string[: match.start()]):
            return name
        alike = {each for key, each in known.items() if f"-{name}-" in f"-{key}-"} if "channel" in match[0] else set()
        if channel := known.get(name) or (alike.pop() if len(alike) == 1 else None):
            if channel not in request.channels:
                request.channels.append(channel)
        elif match.re.pattern == MARKED_CHANNEL:
            request.obstacle = "There is no such channel that I can read here."
        else:
            return match[0]
        return " "

    for pattern in patterns:
        text = re.sub(pattern, take_channel, text)
    return " ".join(text.split())


def content_words(text: str) -> list[str]:
    """The words that are left once the usual wording of a request for a summary is taken out."""
    found = (re.sub(r"'(?:s|ve|m|d|re|ll)$", "", word) for word in WORD.findall(summary_phrases.CUES.sub(" ", text)))
    return [word for word in found if stem(word) not in summary_phrases.PLAIN]


def people_named(actor: Actor, names: list[str]) -> list[Person]:
    """The people with this name, apart from any who hardly ever speak. Empty unless the words are just one name."""
    if not names:
        return []
    name = " ".join(names)
    called = people_called(actor, [name]) or people_called(actor, [name.removesuffix("s")])
    people = Person.objects.filter(pk__in=called).order_by("name", "pk")
    counts = {each: Message.objects.visible_to(actor).filter(author=each).count() for each in people}
    return [each for each, count in counts.items() if 5 * count >= max(counts.values())]


def tidy(topic: str) -> str:
    return TRAILING_WORDS.sub("", " ".join(topic.strip(" .:-").split()))


def read_activity(actor: Actor, text: str, today: date, request: SummaryRequest) -> bool:
    """Whether it asks what someone has been working on. If so, the request is filled in."""
    match = re.search(summary_phrases.ACTIVITY, text)
    people = people_meant(actor, match) if match else []
    if not (match and people):
        return False
    period, rest = period_in(CLAUSE_END.split(text[match.end() :])[0], today)
    if content_words(rest) and not re.match(rf" ?{summary_phrases.ABOUT}\b", rest):
        return False
    request.kind = SummaryKind.ACTIVITY
    request.people, request.period = people, period
    return True


def people_meant(actor: Actor, activity: re.Match[str]) -> list[Person]:
    """Whose work is asked about. "She" stands for a name earlier in the text."""
    who = activity["who"]
    if who == "i" and actor.person:
        return [actor.person]
    if who not in ("he", "she", "they"):
        return people_named(actor, WORD.findall(who))
    for word in content_words(activity.string[: activity.start()])[:MAX_NAMES]:
        if people := people_named(actor, [word]):
            return people
    return []


def read_topic(text: str, today: date, request: SummaryRequest) -> bool:
    """Whether it asks for a topic's status, or who knows about it. If so, the request is filled in."""
    for kind, patterns in (
        (SummaryKind.EXPERTS, summary_phrases.EXPERTS),
        (SummaryKind.STATUS, summary_phrases.STATUS),
    ):
        for match in filter(None, (re.search(each, text) for each in patterns)):
            if content_words(period_in(match["topic"], today)[1]):
                request.kind = kind
                request.topic = tidy(match["topic"])
                return True
    return False


def read_kind(actor: Actor, text: str, request: SummaryRequest) -> bool:
    """Whether it asks for a summary or a list. Chat around a plain request, such as "I was ill", is passed over."""
    clauses = CLAUSE_END.split(text)
    is_scoped = bool(request.channels or request.period or request.thread)
    cued = [(cue, kind, each) for cue, kind in PLAIN_CUES + HINTS for each in clauses if cue.search(each)]
    if not cued:
        return False
    cue, request.kind, clause = cued[0]
    is_plain = (cue, request.kind) in PLAIN_CUES
    kinds = {kind for _, kind, _ in cued}
    asks_decisions = re.search(r"\b(?:decid|decision|changed)", text)
    if request.kind == SummaryKind.OPEN and asks_decisions:
        request.kind = SummaryKind.PERIOD
    elif request.kind == SummaryKind.PERIOD and re.search(r"\b(?:just|only) (?:the )?decisions|decisions only", text):
        request.kind = SummaryKind.CHANGES
    elif request.kind == SummaryKind.CHANGES and SummaryKind.PERIOD in kinds and re.search(r"happen|discuss", text):
        request.kind = SummaryKind.PERIOD
    rest = content_words(clause if is_plain or is_scoped or len(clause.split()) > 4 else text)
    points_back = len(clause.split()) <= 6 and re.search(r"\b(?:it|that|they)\b", clause) and not is_scoped
    if not is_plain and (ASKS_ONE_THING.search(clause) or points_back):
        return False
    if request.kind in (SummaryKind.OPEN, SummaryKind.OVERDUE):
        if people := people_named(actor, rest):
            request.people = people
            return True
        asking = cue.split(clause)[0] + "".join(cue.findall(clause))
        is_own = summary_phrases.FIRST_PERSON.search(asking) or re.search(
            r"\b(?:(?:on|to|for|from) me|(?:do|have|am) i)\b", clause
        )
        request.people = [actor.person] if actor.person and is_own and not WANTS_A_LIST.search(clause) else []
    if is_plain:
        return not rest or read_rest(clause, cue, rest, request)
    # With both its channel and its period given, a stray word or two need not be a topic.
    is_fully_scoped = (request.channels and request.period) or (
        request.thread and re.search(r"\b(?:here|this)\b", clause)
    )
    topic = re.search(
        rf"\b(?:{summary_phrases.ABOUT}|to) (.+)|^\W*(?:is|are|did|does|do|was|were|has|have)\b(.+)", clause
    )
    return not rest or bool(is_fully_scoped and len(rest) <= 2 and not (topic and content_words(topic[0])))


def read_rest(clause: str, cue: re.Pattern[str], rest: list[str], request: SummaryRequest) -> bool:
    """The other words of a plain request are its topic, or only say how it is wanted."""
    topic = re.search(
        rf"{cue.pattern}(?: (?!i\b|we\b)\w+){{0,4}}? (?:(?:{summary_phrases.ABOUT}|before(?: we)?) )+(?P<topic>.+)",
        clause,
    )
    named = tidy(topic["topic"]) if topic else ""
    names_channel_or_thread = bool(request.channels or request.thread)
    if request.kind == SummaryKind.LOG:
        request.topic = named if content_words(named) else " ".join(rest)
        return True
    is_absence = re.search(summary_phrases.ABSENCE, clause)
    if (
        request.kind == SummaryKind.PERIOD
        and not is_absence
        and (request.thread or not (names_channel_or_thread or request.period))
    ):
        return bool(request.thread)  # to summarise a subject at large is research
    if content_words(named):
        request.topic, request.kind = named, SummaryKind.STATUS if request.kind == SummaryKind.PERIOD else request.kind
        return True
    if request.kind == SummaryKind.PERIOD:
        return names_channel_or_thread or bool(is_absence and not content_words(cue.split(clause)[-1]))
    return not content_words(cue.split(clause)[0]) and bool(re.match(r" (?:that )?(?:i|we)\b", cue.split(clause)[-1]))
