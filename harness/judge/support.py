"""Is each claim supported by its citation? The checker of a model's answers decides, whoever wrote this one."""

import re
from collections.abc import Iterator

from harness.judge.inputs import Check, JudgedAnswer
from memory.checker.claims import Checker, Citation
from memory.checker.quotations import quotation_in
from memory.citations.sources import Source, message_source, statement_source
from memory.conversations.transcript import Passage
from memory.models.exposure import Exposure
from research.answering.answer import shortened
from research.answering.from_timeline import value_of

NAME = "supported"
CUT_WORD = re.compile(r"(?<![^\s“”])[^\s“”]*…[^\s“”]*")
QUOTATION = re.compile(r"“([^“”]+)”")
FIRST_CITATIONS = 2  # an approval is followed by the proposal that holds its value


def check_support(judged: JudgedAnswer) -> Check:
    answer = judged.answer
    if answer["status"] == "unknown":
        return Check(NAME, 1, "It claims nothing.")
    if not answer["citations"]:
        return Check(NAME, 0, "It cites nothing.")
    for text, sources in claims(judged):
        if word := next(unsupported(judged, CUT_WORD.sub("…", text), sources), None):
            return Check(NAME, 0, f"The source that it cites does not say “{shortened(word, 60)}”.")
    settled = judged.main_statement.fact.confidence if judged.main_statement and not answer.get("worded_by") else 1
    check = Check(NAME, settled**0.4, "Its values, names, dates and quotations are in its sources.")
    return check if check.passed else Check(NAME, check.confidence, "Its source reads as an idea, not as settled.")


def claims(judged: JudgedAnswer) -> Iterator[tuple[str, list[Source]]]:
    """Each text that makes a claim, with the sources that must support it."""
    answer = judged.answer
    report = judged.answer.get("report")
    everything = [*answer["citations"], *answer["history"], *map(statement_source, judged.facts)]
    if answer.get("worded_by"):
        for claim in answer.get("claims", []):
            cited = {each["permalink"] for each in claim["sources"]}
            yield claim["text"], [each for each in everything if each["permalink"] in cited] or everything
        return
    if answer["status"] == "answered" and not report and not judged.is_list:
        yield answer["headline"].split()[0], answer["citations"][:FIRST_CITATIONS]
    everything += map(message_source, judged.messages)
    texts = (
        [each["text"] for each in answer.get("claims", [])[1:]]
        if judged.is_list
        else [answer["headline"], answer["text"]]
    )
    yield from ((text, everything) for text in texts)


def unsupported(judged: JudgedAnswer, text: str, sources: list[Source]) -> Iterator[str]:
    passages = [passage_of(judged, source) for source in sources]
    checker = Checker(dict(enumerate(passages)), judged.question, judged.before.date())
    yield from checker.unsupported(text, list(map(Citation, passages)))
    for quote in [] if judged.answer.get("worded_by") else QUOTATION.findall(text):
        if not any(quotation_in(each, quote) for each in (judged.question, *(each.text for each in passages))):
            yield quote


def passage_of(judged: JudgedAnswer, source: Source) -> Passage:
    """Its text, and its values with people and dates written out. Its day is the asker's, as the answer gives it."""
    stated = (f"{f.text} {f.subject} {f.value} {value_of(f)} {f.reason}" for f in judged.statements_in(source))
    text = " ".join([source["text"], *stated])
    return Passage(source, text, "", source["permalink"], Exposure.PUBLIC, judged.actor.person)
