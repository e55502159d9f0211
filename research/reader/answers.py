"""Turn the claims that a model made and the checker accepted into an answer. Code builds every source."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from memory.capture.protected import is_about_quote, says_the_same
from memory.checker.claims import Checked, Citation, Refused
from memory.citations.sources import Source
from memory.conversations.transcript import Passage
from memory.text.dates import spelled
from memory.text.terms import index_terms
from memory.timeline.chain import Chain
from research.answering.answer import Answer, Claim, shortened
from research.answering.evidence import Evidence
from research.answering.passages import states
from research.reader.rounds import Round

NOT_SETTLED = "I found nothing that settles this."
NEAREST = 3


def answer_of(last: Round) -> Answer:
    replaced = sorted(last.named(last.proposed.replaced), key=lambda each: each.at, reverse=True)
    claims = [Claim(each.text, each.sources) for each in last.claims]
    citations = cited_in(last.claims)
    if last.proposed.status == "unknown":
        near = [each.passage for each in citations] + last.named(last.proposed.nearest)
        near = list(dict.fromkeys(near))[:NEAREST]
        return Answer(
            "unknown",
            [Claim(NOT_SETTLED), *claims[:1]],
            nearest=[each.source for each in near],
            messages=[each.message for each in (*near, *(c.passage for c in citations)) if each.message],
        )
    main_source = citations[0].passage
    replaced = [
        each for each in replaced if each is not main_source and each.at <= max(c.passage.at for c in citations)
    ]
    replaced = [each for each in replaced if not in_one_document(each, main_source)]
    current = [each for each in citations if each.passage not in replaced]
    quotes = {each.passage: each for each in citations}
    earlier = [quotes.get(each, Citation(each)) for each in replaced]
    answer = Answer(
        last.proposed.status,
        claims,
        citations=[*(each.source for each in current), *links_named(last.claims)],
        history=[each.source for each in earlier],
        quotations=[*map(quotation_line, current), *(f"Before that, {quotation_line(each)}" for each in earlier)],
        messages=[each.passage.message for each in (*current, *earlier) if each.passage.message],
    )
    attach_timeline(answer, last.evidence, last.claims[0], replaced)
    answer.facts += [each.passage.fact for each in (*current, *earlier) if each.passage.fact]
    return answer


def in_one_document(a: Passage, b: Passage) -> bool:
    return bool(a.message and b.message and a.message.document_id and a.message.document_id == b.message.document_id)


def cited_in(claims: Iterable[Checked]) -> list[Citation]:
    firsts: dict[Passage, Citation] = {}
    for citation in (each for claim in claims for each in claim.citations):
        firsts.setdefault(citation.passage, citation)
    return list(firsts.values())


def quotation_line(citation: Citation) -> str:
    source = citation.source
    quote = citation.quote or shortened(citation.passage.source["text"], 200)
    if "document" in source:
        return f"{source['author']} says: “{quote}”"
    where = f" in #{source['channel']}" if source["channel"] else ""
    return f"{source['author']} said{where} on {spelled(citation.passage.day)}: “{quote}”"


def links_named(claims: Sequence[Checked]) -> list[Source]:
    """The cited messages' links that a claim names. In the claim itself they are only text."""
    return [
        {"url": url, "text": url, "permalink": url} | {key: passage.source[key] for key in ("author", "channel", "at")}
        for claim in claims
        for passage in claim.passages
        for url in (passage.message.links if passage.message else [])
        if url.partition("://")[2].rstrip("/") in claim.text
    ]


def attach_timeline(answer: Answer, evidence: Evidence, claim: Checked, replaced: list[Passage]) -> None:
    """Find the stored fact behind the main claim, for Confirm and Correct. Its past shows only if the model agrees."""
    main_source, words = claim.passages[0], claim.citations[0].quote
    terms = set(index_terms(f"{claim.text} {words}"))
    stated = [
        (len(terms & set(index_terms(fact.text))), fact, step, chain)
        for chain in evidence.chains
        for step in chain.standing
        for fact in step.facts
        if states(main_source, [fact])
        and (
            main_source.message is None
            or is_about_quote(fact, main_source.message, words)
            or says_the_same(fact.text, claim.text)
        )
    ]
    if stated:
        _, fact, step, chain = max(stated, key=lambda each: each[0])
        agrees = all(any(states(each, old.facts) for each in replaced) for old in chain.replaced)
        answer.chain = chain if agrees else Chain([step])
        answer.facts = [fact]


def not_found(last: Round) -> str:
    """What the model could not find, in its words, where those name nothing that it was not shown."""
    with suppress(Refused):
        return last.checker.borne_out(last.proposed.missing, [Citation(each) for each in last.passages.values()]).text
    return ""
