"""Check what a language model claims against the passages that it cites.

This only stops invented quotations, addresses, dates, numbers and names. It does not judge wording or conclusions.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from memory.checker.days import AllowedDays
from memory.checker.figures import AllowedNumbers, amounts_in
from memory.checker.names import SourceWords, is_english, names_in
from memory.checker.quotations import quotation_in
from memory.citations.sources import Source
from memory.conversations.transcript import Passage
from memory.screening.redact import screen
from memory.text.clock import times_in
from memory.text.dates import periods_in
from memory.text.numbers import in_digits

LONGEST_CLAIM = 1000
MAX_SOURCES = 12
MARKUP = re.compile(r"<[!@#]|\]\(|(?<!\w)@(?:channel|here|everyone)\b|</?(?:a|img|script|iframe)\b", re.IGNORECASE)
STYLING = re.compile(r"\s?\[\d+(?:, ?\d+)*\]|\*\*|`|~~")
ADDRESS = re.compile(
    r"(?:(?P<scheme>[a-z]{2,10}://)|(?<![\w.@-])(?=www\.|(?:[a-z\d-]{1,63}\.){1,5}[a-z]{2,10}\b))"
    r"(?P<rest>[^\s<>\"“”]*[^\s<>\"“”.,;:!?)'])",
    re.IGNORECASE,
)
VERSION = re.compile(r"(?<![\d.])\d+(?:\.\d+){2,}")
ORDINAL = re.compile(r"\b[12](?:st|nd)\b")
MEASURE = re.compile(r"[ -]?(?:sec|min|hour|day|week|month|year|[kmgt]b)", re.IGNORECASE)


class Refused(Exception):
    """Its message tells the model what to mend."""


@dataclass(frozen=True)
class Citation:
    passage: Passage
    quote: str = ""

    @property
    def source(self) -> Source:
        return self.passage.source | ({"quote": self.quote} if self.quote else {})


@dataclass(frozen=True)
class Checked:
    text: str
    citations: list[Citation]

    @property
    def sources(self) -> list[Source]:
        return [each.source for each in self.citations]

    @property
    def passages(self) -> list[Passage]:
        return [each.passage for each in self.citations]


class Checker:
    def __init__(self, passages: Mapping[int, Passage], question: str = "", today: date | None = None) -> None:
        """`passages` are all that the model was shown. A claim may repeat what the `question` names."""
        self.passages = passages
        self.question = question
        self.today = today
        self.authors = {each.author.name for each in passages.values() if each.author and each.author.name.strip()}
        self.people = set(" ".join(self.authors).lower().split())
        self.everything = SourceWords(" ".join([question, *(each.text for each in passages.values())]))

    def check(self, claim: str, cited: Iterable[tuple[int, str]]) -> Checked:
        """`cited` holds passages' numbers, each with a quotation. Raises `Refused`."""
        citations = [self.citation(number, quote) for number, quote in list(cited)[:MAX_SOURCES]]
        if not citations:
            raise Refused("It has no source.")
        return self.borne_out(claim, citations)

    def citation(self, number: int, quote: str) -> Citation:
        if (passage := self.passages.get(number)) is None:
            raise Refused(f"There is no message {number}.")
        if (found := quotation_in(passage.text, quote[:LONGEST_CLAIM])) is None:
            raise Refused(f"Message {number} does not hold the quotation. Copy its words exactly.")
        return Citation(passage, found)

    def borne_out(self, claim: str, citations: Sequence[Citation]) -> Checked:
        """Check a claim against its citations. If a name or a number comes from a nearby message, that is cited too."""
        text = " ".join(STYLING.sub("", screen(claim)).split())
        citations = list(citations)
        if not text or len(text) > LONGEST_CLAIM or MARKUP.search(text):
            raise Refused("It must be a short sentence in plain text, with no markup and no mention.")
        missing = list(self.unsupported(text, citations))
        for neighbour in self.neighbours(citations) if missing else []:
            if any(word.lower() in described(neighbour).lower() for word in missing):
                left = list(self.unsupported(text, [*citations, Citation(neighbour)]))
                if len(left) < len(missing):
                    citations = [*citations, Citation(neighbour)]
                    missing = left
        if missing:
            raise Refused(f"Its sources do not hold: {', '.join(missing)}.")
        return Checked(ADDRESS.sub(r"\g<rest>", text), citations)

    def neighbours(self, citations: Sequence[Citation]) -> list[Passage]:
        cited = [each.passage for each in citations]
        distances = {
            passage: min(distances)
            for passage in self.passages.values()
            if passage not in cited
            if (distances := [abs(passage.number - c.number) for c in cited if c.conversation == passage.conversation])
        }
        return sorted(distances, key=lambda passage: distances[passage])

    def unsupported(self, claim: str, citations: Sequence[Citation]) -> Iterator[str]:
        """The addresses, dates, times, numbers and names of a claim that its sources do not bear out."""
        passages = [each.passage for each in citations]
        known = " ".join([*map(described, passages), self.question])
        said = [(whole_text(each), each.day) for each in passages]
        days = AllowedDays(said + ([(self.question, self.today)] if self.today else []))

        yield from (match[0] for match in ADDRESS.finditer(claim) if not is_known_address(match, known))
        rest = ADDRESS.sub(" ", claim)
        for period in list(periods_in(rest, passages[0].day)) if passages else []:
            if not period.is_relative:
                start, end = period.span
                if not days.allow(period, rest[start:end]):
                    yield rest[start:end]
                rest = blank_out(rest, start, end)
        for at, match in list(times_in(rest)):
            if not days.allow_time(at):
                yield match[0].removeprefix("at ")
            rest = blank_out(rest, *match.span())

        full_names = (name for name in self.authors if name in claim and name.split()[0] in SourceWords(known))
        words = SourceWords(" ".join([known, *full_names, *(f"{day:%A %a %B %b}" for day in days.days)]))
        for name, is_sure in names_in(ADDRESS.sub("link", claim), self.people):
            if (
                name in rest
                and name not in words
                and not words.is_half_of_one_word(name, rest)
                and (is_sure or name not in self.everything)
            ):
                yield name
        figures = AllowedNumbers(known, [each.quote or each.passage.text for each in citations])
        yield from unsupported_numbers(rest, known, figures, days, is_english(claim))


def unsupported_numbers(
    text: str, known: str, figures: AllowedNumbers, days: AllowedDays, in_english: bool
) -> Iterator[str]:
    for version in VERSION.findall(text):
        if version.removesuffix(".0") not in known and Decimal(version.replace(".", "")) not in figures.stated:
            yield version
    text = ORDINAL.sub("", in_digits(VERSION.sub(" ", text)))
    # Dates are read only in English, so in another language their parts are bare numbers.
    of_dates = days.years | {part for day in days.days if not in_english for part in (day.day, day.month)}
    for value, sign, match in amounts_in(text):
        ungrouped = Decimal(re.sub(r"\.(?=\d{3}$)", "", match["digits"])) if is_grouped_by_point(match) else value
        is_measure = not in_english or bool(MEASURE.match(text, match.end()))
        is_worked_out = value in of_dates or figures.counts(value, text) or (is_measure and value in days.spans())
        if not (
            figures.states(value, sign)
            or figures.states(ungrouped, sign)
            or (not sign and is_worked_out)
            or figures.can_derive(value, sign, is_measure=is_measure)
        ):
            yield match["digits"]


def blank_out(text: str, start: int, end: int) -> str:
    return text[:start] + " " * (end - start) + text[end:]


def is_grouped_by_point(match: re.Match[str]) -> bool:
    return bool(re.fullmatch(r"\d{1,3}\.\d{3}", match["digits"]))


def is_known_address(match: re.Match[str], known: str) -> bool:
    """A model may only repeat an address. One that it made up could carry private text to another server."""
    return match["rest"].lower().removeprefix("www.") in known.lower()


def whole_text(passage: Passage) -> str:
    return f"{passage.text} {passage.source['text']}"


def described(passage: Passage) -> str:
    """A passage's text, author, channel and URL, as one string."""
    source = passage.source
    return " ".join([whole_text(passage), source["author"], source.get("channel") or "", source.get("url") or ""])
