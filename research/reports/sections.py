"""Write the report from what was found. Every line is a checked claim, a resolved value or a quotation."""

from collections import Counter
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from memory.citations.sources import is_dated, message_source, sources_of
from memory.models import Message
from memory.text.numbers import count_with_noun
from memory.timeline.chain import Chain, Status, when_said
from research.answering.answer import Answer, shortened
from research.answering.from_timeline import day_of, speaker, value_of
from research.reports.graph import subject_of
from research.reports.report import Report

ANSWER = "Answer"
SUMMARY = "Summary"
MAX_STEPS = 20
MAX_PEOPLE = 6
MAX_LINKS = 8
QUOTED = 240


@dataclass
class Discussion:
    messages: list[Message]
    """Oldest first."""
    best: list[Message]
    """Those most relevant to the question, oldest first."""


def write_answers(report: Report, answers: dict[str, Answer]) -> None:
    for question, answer in answers.items():
        prefix = f"{question} " if len(answers) > 1 else ""
        if answer.status != "unknown":
            report.add(ANSWER, prefix + answer.headline, answer.claims[0].sources or answer.citations[:3])
        for claim in answer.details if answer.worded_by else []:
            report.add(SUMMARY, claim.text, claim.sources)


def write_timeline(report: Report, chains: list[Chain], zone: ZoneInfo) -> None:
    steps = [(step, chain) for chain in chains for step in chain.steps][:MAX_STEPS]
    for step, chain in sorted(steps, key=lambda pair: when_said(pair[0].first)):
        fact = step.first
        status = f"replaced by {value_of(step.successor.first)}" if step.successor else step.status.value
        text = f"{day_of(fact.said_at, zone)}, {speaker(fact)}. {subject_of(chain)}: {value_of(fact)} ({status})"
        report.add("Decision timeline", text, sources_of(step.facts)[:3])
    for chain in chains:
        if sides := [step.first for step in chain.steps if step.status == Status.DISPUTED]:
            said = "; ".join(f"{speaker(fact)} says {value_of(fact)}" for fact in sides)
            report.add("Disagreements", f"{subject_of(chain)}: {said}. Nobody has settled it.", sources_of(sides))


def write_discussions(report: Report, discussions: list[Discussion], replaced: set[int], zone: ZoneInfo) -> None:
    for discussion in discussions:
        for message in discussion.best:
            source = message_source(message)
            where = f" in #{source['channel']}" if source["channel"] else ""
            day = f", {day_of(message.at, zone)}" if is_dated(source) else ""
            text = f"{message.author_name}{where}{day}: “{shortened(message.body, QUOTED)}”"
            report.add("What was said", text + (" (since replaced)" if message.pk in replaced else ""), [source])
    messages = [message for each in discussions for message in each.messages]
    counts = Counter(message.author for message in messages if message.author and not message.bot_name)
    for person, count in counts.most_common(MAX_PEOPLE if len(counts) > 2 else 0):
        who = ", ".join(filter(None, (f"{person.name} (@{person.handle})", person.title)))
        first = next(message for message in messages if message.author == person)
        report.add("Who took part", f"{who}: {count_with_noun(count, 'message')}", [message_source(first)])
    links = {url: message for message in reversed(messages) for url in message.links}
    for url, message in list(links.items())[::-1][:MAX_LINKS]:
        report.add("Links shared", url, [message_source(message)])


def write_gaps(report: Report, answers: dict[str, Answer], missing: list[str]) -> None:
    for question, answer in answers.items():
        if answer.not_found:
            report.add("Not found", answer.not_found)
        elif answer.status == "unknown":
            report.add("Not found", f"No statement settles “{shortened(question, 160)}”")
    for name in missing:
        report.add("Not found", f"None of the closest discussions mentions {name}.")
