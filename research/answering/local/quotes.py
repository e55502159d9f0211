"""Answer in people's own words, or show the closest discussions and claim nothing."""

from dataclasses import replace
from zoneinfo import ZoneInfo

from memory.capture.direct import statement_quoting
from memory.capture.passages import collapse_spaces, sentences
from memory.citations.sources import Source, message_source, statement_source
from memory.models import Message
from memory.timeline.chain import Chain, Step
from research.answering.answer import MAX_HEADLINE_CHARACTERS, Answer, Claim, shortened
from research.answering.evidence import Evidence
from research.answering.from_timeline import answer_from, day_of, quoted, speaker
from research.answering.local.candidates import Candidate, sentence_at
from research.answering.local.options import Option

LONGEST_QUOTE = 250
SHORTEST_LINE = 40
# A reply this short seldom says what it is about.
SHORT_REPLY = 100
NEAREST = 3
NOTHING = "I don't know: I found nothing on this."


def words_near(text: str, at: int, room: int = LONGEST_QUOTE) -> str:
    """The sentence that holds a place in the text, with as many of those around it as fit."""
    if len(collapse_spaces(text)) <= room:
        return collapse_spaces(text)
    spans = sentences(text)
    first = last = next((place for place, (_, end) in enumerate(spans) if at < end), 0)
    if spans[first][1] - spans[first][0] > room:
        start = max(spans[first][0], min(at - room // 2, spans[first][1] - room))
        start = start and text.rfind(" ", 0, start + 1) + 1
        return "…" * bool(start) + shortened(text[start:], room - 1)
    for ahead, back in [(1, 0), (0, 1)] * len(spans):
        wider = max(first - back, 0), min(last + ahead, len(spans) - 1)
        if spans[wider[1]][1] - spans[wider[0]][0] <= room - 2:
            first, last = wider
    return "…" * bool(first) + collapse_spaces(text[spans[first][0] : spans[last][1]]) + "…" * (last < len(spans) - 1)


def source_of(candidate: Candidate) -> Source:
    said = candidate.said
    source = message_source(said) if isinstance(said, Message) else statement_source(said)
    return source | {"quote": words_near(said.text, candidate.answer_at).strip("…")}


def replied_to(candidate: Candidate) -> Message | None:
    return candidate.replies_to if len(candidate.said.text) <= SHORT_REPLY else None


def answer_of(option: Option, options: list[Option], evidence: Evidence) -> Answer:
    chain, steps, zone = option.chain, option.steps, evidence.actor.zone
    if chain is None:  # as a fact that is not stored, so that people can confirm or correct it
        said = option.best.message
        assert said is not None
        steps = [Step([statement_quoting(said, words_near(said.text, option.best.answer_at))])]
        chain = Chain(steps)
    answer = answer_from(evidence.question, chain, steps, zone, evidence.before)
    if answer.status == "answered" and len(steps) == 1 and answer.summary == answer.lead:
        if not option.chain:
            answer.citations[0] |= {"quote": source_of(option.quoted)["quote"]}
        add_context(answer, option.quoted, options)
    return answer


def lines_beside(main: Candidate, options: list[Option]) -> dict[Message, int]:
    """The lines of its conversation that a reader needs beside the quotation, each with where to quote from."""
    others = [each.best for each in options if not each.chain and each.best is not main and each.best.odds > 0]
    later = [each for each in others if each.conversation is main.conversation and each.at > main.at]
    stating = [each for each in later if not sentence_at(each.said.text, each.answer_at).endswith("?")]
    lines = {each.message: each.answer_at for each in stating[:1] if each.message}
    if question := replied_to(main):
        lines[question] = len(question.text) - 1
    return lines


def add_context(answer: Answer, main: Candidate, options: list[Option]) -> None:
    """Where there is room, add a later line that also answers, and what a short reply is about."""
    for message, at in lines_beside(main, options).items():
        opening = f" {'Earlier' if message.at < main.at else 'Later'}, {message.author_name.split(' ')[0]}: "
        room = MAX_HEADLINE_CHARACTERS - len(answer.lead) - len(opening) - 2
        source = message_source(message)
        if room >= SHORTEST_LINE and all(each["permalink"] != source["permalink"] for each in answer.citations):
            words = quoted(words_near(message.text, at, room), message.at, message.author, room)
            answer.claims[0] = replace(answer.claims[0], text=f"{answer.lead}{opening}{words}")
            answer.summary = answer.lead
            answer.claims[0].sources.append(source)
            answer.citations.append(source)
            answer.messages.append(message)


def closest(candidates: list[Candidate], zone: ZoneInfo) -> Answer:
    """`candidates` come best first. Those of one conversation are shown together."""
    candidates = candidates[:NEAREST]
    if not candidates:
        return Answer("unknown", [Claim(NOTHING)])
    discussions: dict[int, list[Candidate]] = {}
    for candidate in candidates:
        discussions.setdefault(id(candidate.conversation), []).append(candidate)
    claims = [discussion(each, zone, is_first=not number) for number, each in enumerate(discussions.values())]
    said = [each for candidate in candidates for each in (candidate.said, replied_to(candidate)) if each]
    return Answer(
        "unknown",
        claims,
        nearest=[source_of(each) for each in candidates],
        facts=[each for each in said if not isinstance(each, Message)],
        messages=[each for each in said if isinstance(each, Message)],
    )


def discussion(candidates: list[Candidate], zone: ZoneInfo, *, is_first: bool) -> Claim:
    best = candidates[0]
    places = {each.said: each.answer_at for each in sorted(candidates, key=lambda each: each.at)}
    if asking := replied_to(min(candidates, key=lambda each: each.at)):
        places = {asking: len(asking.text) - 1} | places
    room = LONGEST_QUOTE if len(places) == 1 else LONGEST_QUOTE * 2 // 3
    lines = []
    for said, at in places.items():
        who, when = (said.author_name, said.at) if isinstance(said, Message) else (speaker(said), said.said_at)
        lines.append(f"{who}: {quoted(words_near(said.text, at, room), when, said.author, 2 * room)}")
    where = f"{f'#{best.said.channel.name}, ' if best.said.channel else ''}{day_of(best.at, zone)}"
    title = f"The closest discussion, which may not settle it ({where})." if is_first else f"Also close ({where})."
    return Claim(" ".join([title, *lines]), [source_of(each) for each in candidates])
