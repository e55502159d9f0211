"""Answers from documents and tables with no language model, and how they stand to what was said in chat."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from memory.citations.sources import Source, message_source, statement_source
from memory.models import Message
from memory.text.dates import spelled
from memory.timeline.chain import Chain
from research.answering.answer import MAX_HEADLINE_CHARACTERS, Answer, Claim, shortened
from research.answering.evidence import Evidence
from research.answering.files.coverage import Question, names_in
from research.answering.files.extract import Finding, candidates_in, judge, sure_findings

MAX_FINDINGS, MAX_CLOSE = 6, 3
CLOSE_FROM = -2.5
UNSURE = "I found nothing that surely answers this. These come closest:"
SHORTEST_QUOTE = 80
# By how much of a question one source must cover more than another for the other to be beside the point.
CLEARLY_MORE, NEARLY_AS_MUCH = 0.3, 0.1
NUMBER = re.compile(r"\d[\d,.:]*\d|\d")


def with_documents(chat: Answer, evidence: Evidence) -> Answer:
    """`chat` is the answer from messages alone. Raises `ModelUnavailable`."""
    sentences = (each.body for each in evidence.messages if each.document_id and each.is_statement)
    question = Question(evidence.question, evidence.weights, names_in(sentences))
    judged = judge(candidates_in(evidence, question), question)
    findings = latest_first(sure_findings(judged, question, evidence)[:MAX_FINDINGS])
    if not findings:
        close = [each for each in judged[:MAX_CLOSE] if each.odds >= CLOSE_FROM]
        return with_close(chat, close, evidence.actor.zone) if chat.status == "unknown" and close else chat
    best, own = findings[0], answer_of(findings, evidence)
    if not chat.citations or "document" in chat.citations[0]:  # a timeline may end in a file
        chat = stated_in_chat(evidence, question, best) or own
    if chat.citations[0]["permalink"] == own.citations[0]["permalink"]:
        return own
    said, fact = chat.citations[0], chat.facts[0] if chat.facts else None
    lead = best.share - question.share(question.credits(f"{said['text']} {fact.subject if fact else ''}"))
    is_ruled = fact is not None and (fact.amends_id is not None or fact.is_entry)
    if lead <= -CLEARLY_MORE:
        return chat
    if lead >= CLEARLY_MORE and not is_ruled:
        return own
    is_later = is_dated(best.message) and best.message.at > datetime.fromisoformat(said["at"])
    if is_later and not (is_ruled or from_visitor(best.message)):
        return replacing(own, chat)
    return beside(chat, own, best.message)


def with_close(chat: Answer, close: list[Finding], zone: ZoneInfo) -> Answer:
    """The passages that may answer go before the discussions that may."""
    claims, shown = [claim_of(each, zone) for each in close], [each.message for each in close]
    others = [each for each in chat.nearest if each.get("passage_id") not in {message.pk for message in shown}]
    nearest = [*(claim.sources[0] for claim in claims), *others]
    claims += [each for each in chat.claims if each.sources]
    return Answer(
        "unknown", [Claim(UNSURE), *claims], nearest=nearest, facts=chat.facts, messages=shown + chat.messages
    )


def latest_first(findings: list[Finding]) -> list[Finding]:
    """Of files that say the same thing differently, the latest with a date leads."""
    if len({each.message.document_id for each in findings}) < 2:
        return findings
    return sorted(findings, key=lambda each: (is_dated(each.message), each.message.at), reverse=True)


def stated_in_chat(evidence: Evidence, question: Question, finding: Finding) -> Answer | None:
    """A fact that is about as much to the point as the file, though it was too little to answer from alone."""
    steps = [(chain, step) for chain in evidence.chains for step in chain.steps if not step.first.document_id]
    shares = {
        (chain, step): question.share(question.credits(f"{step.first.subject} {step.first.text}"))
        for chain, step in steps
        if step.successor is None or step.successor.first.document_id
    }
    if not shares or shares[best := max(shares, key=lambda each: shares[each])] < finding.share - NEARLY_AS_MUCH:
        return None
    chain, fact = best[0], best[1].first
    source, day = statement_source(fact), spelled(fact.said_at.astimezone(evidence.actor.zone).date())
    claim = Claim(f"“{shortened(fact.text, MAX_HEADLINE_CHARACTERS // 2)}” ({source['author']}, {day})", [source])
    return Answer("answered", [claim], [source], chain=chain, facts=[fact], messages=[*filter(None, [fact.message])])


def is_dated(message: Message) -> bool:
    return message.document is None or message.document.is_dated


def from_visitor(message: Message) -> bool:
    return message.author is not None and not message.author.is_full_member


def differ(a: Source, b: Source) -> bool:
    """Only other numbers show for certain that one took the other's place."""
    first, second = (set(NUMBER.findall(each.get("quote") or each["text"])) for each in (a, b))
    return bool(first and second and not (first <= second or second <= first))


def replacing(own: Answer, chat: Answer) -> Answer:
    if differ(own.citations[0], chat.citations[0]):
        own.history = [chat.citations[0], *chat.history]
    own.claims.append(Claim(f"Earlier, in chat: {chat.headline}", chat.citations[:1]))
    own.messages += chat.messages
    own.facts += chat.facts if own.facts else []
    return own


def beside(chat: Answer, own: Answer, passage: Message) -> Answer:
    """The chat leads, and the answer adds what the file says."""
    source, others = own.citations[0], [each for each in chat.history if each.get("passage_id") != passage.pk]
    if is_dated(passage) and differ(source, chat.citations[0]):
        chat.history = sorted([*others, source], key=lambda each: each["at"], reverse=True)
    elif len(others) == len(chat.history):
        chat.citations.append(source)
    chat.claims.append(
        Claim(f"{'An earlier source' if is_dated(passage) else 'A file with no date'} says: {own.lead}", [source])
    )
    chat.messages += own.messages
    return chat


def answer_of(findings: list[Finding], evidence: Evidence) -> Answer:
    zone, passage = evidence.actor.zone, findings[0].message
    claims = [claim_of(each, zone) for each in findings]
    answer = Answer("answered", claims, [source for claim in claims for source in claim.sources])
    answer.messages = [message for each in findings for message in (each.message, each.neighbour) if message]
    if len(findings) > 1:
        room = MAX_HEADLINE_CHARACTERS // len(findings) - 1
        answer.summary = " ".join(claim_of(each, zone, room).text for each in findings)
    elif len(lines := passage.body.split("\n")) > 1 and not findings[0].row and not is_whole(claims[0], lines):
        answer.quotations = lines
    for chain in evidence.chains:
        for step in chain.standing:
            if stated := [fact for fact in step.facts if fact.message_id == passage.pk]:
                answer.chain, answer.facts = Chain([step]), stated[:1]
    return answer


def is_whole(claim: Claim, lines: list[str]) -> bool:
    return all(" ".join(line.split()) in claim.text for line in lines)


def claim_of(finding: Finding, zone: ZoneInfo, room: int = MAX_HEADLINE_CHARACTERS) -> Claim:
    message, cell = finding.message, finding.cell
    place = message.author_name
    if not message.document:
        place = f"{place} in #{message.channel.name}, {spelled(message.at.astimezone(zone).date())}"
    lead = f"{cell.value} ({cell.name}), from the row " if cell else ""
    quote = finding.body
    sources = [message_source(message) | {"quote": finding.row.line if finding.row else quote}]
    if other := finding.neighbour:
        quote = " ".join([message.body, other.body])
        sources.append(message_source(other))
    words = shortened(quote, max(room - len(f"{lead}“” ({place})"), SHORTEST_QUOTE))
    return Claim(f"{lead}“{words}” ({place})", sources)
