"""Cut a document into passages that stand alone, and group those into overlapping chunks.

A passage is a sentence, a whole list or a table's row, under its headings. A chunk is what a search shows around it.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from memory.documents.errors import require_within_limit
from memory.documents.structure import MINOR_HEADING, Block, Heading, Listing, Paragraph, Table
from memory.documents.tables import LONGEST_TITLE, table_lines
from memory.screening.redact import screen
from memory.text.sections import SEPARATOR

# An estimate that needs no model, so that a file is cut the same way whatever embeds it.
TOKEN = re.compile(r"[A-Za-z]{1,7}|\d{1,3}|\S")
SENTENCE_TOKENS = 96
LIST_TOKENS = 320
ROW_TOKENS = 1000
MIN_SENTENCE_TOKENS = 5
LONGEST_HEADING = 160
DEEPEST_SECTION = 6
SENTENCE_END = re.compile(
    r"(?<=[.!?؟\]])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<!\b[a-z]\.[a-z]\.)(?<![^.]\])\s+(?=[^a-z\d\[])|(?<=[。！？])"
)
REFERS_BACK = re.compile(r"(?:It|Its|This|That|They|Their|These|Those|He|She|But|However|Otherwise|Then|If not)\b")
CAPTION = re.compile(r"Table \d.*|.*:")
# Where a long sentence is cut, the best place first.
CUTS = [re.compile(pattern) for pattern in (r" (?=\| )", r"; ", r"[,:] |[，、]", r" ")]


@dataclass(frozen=True)
class Passage:
    section: str
    """Its headings, outermost first."""
    body: str
    page: int
    is_row: bool = False

    @property
    def text(self) -> str:
        return f"{self.section}\n{self.body}" if self.section else self.body


@dataclass(frozen=True)
class Chunk:
    """Positions in a list of passages.

    It runs from `first` up to `end`. Those before `own` overlap the previous chunk.
    """

    first: int
    own: int
    end: int


def tokens_in(text: str) -> int:
    return len(TOKEN.findall(text))


def passages_of(blocks: Iterable[Block]) -> list[Passage]:
    passages, size = [], 0
    for titles, body in sections_of(blocks):
        for passage in section_passages(titles, body):
            passages.append(replace(passage, section=screen(passage.section), body=screen(passage.body)))
            size += len(passage.text)
            require_within_limit(characters=size, passages=len(passages))
    return passages


def sections_of(blocks: Iterable[Block]) -> Iterator[tuple[list[str], list[Block]]]:
    """The blocks under each heading. A heading with nothing under it is its own text, so that it is not lost."""
    headings: list[Heading] = []
    body: list[Block] = []
    for block in [*blocks, Heading("", -1)]:
        if not isinstance(block, Heading):
            body.append(block)
            continue
        if len(block.text) > LONGEST_HEADING:
            body.append(Paragraph(block.text, block.page))
            continue
        titles = [" ".join(each.text.split()).rstrip(":") for each in headings]
        if body:
            yield titles, body
        elif headings and headings[-1].level == block.level == MINOR_HEADING:  # the first is above the second
            headings[-1] = replace(headings[-1], level=MINOR_HEADING - 1)
            if len(headings) > 1 and headings[-2].level == MINOR_HEADING - 1:
                del headings[-2]
        elif headings and headings[-1].level >= block.level:
            yield titles[:-1], [Paragraph(headings[-1].text, headings[-1].page)]
        headings = [*(each for each in headings if each.level < block.level), block]
        body = []


def section_passages(titles: list[str], blocks: list[Block]) -> Iterator[Passage]:
    def section(*more: str) -> str:
        return SEPARATOR.join(list(dict.fromkeys(filter(None, [*titles, *more])))[-DEEPEST_SECTION:])

    introduction = ""
    for block, following in pairwise([*joined(blocks), None]):
        if isinstance(block, Paragraph):
            sentences = sentences_of(block.text)
            if introduces(sentences[-1], following):
                introduction = sentences.pop()
            yield from (Passage(section(), piece, block.page) for each in sentences for piece in pieces_of(each))
            continue
        if isinstance(block, Listing):
            yield from (Passage(section(), part, block.page) for part in list_parts(introduction, block.items))
        elif isinstance(block, Table):
            for line in table_lines(block.rows):
                pieces = pieces_of(line.text, ROW_TOKENS) if len(line.text) > ROW_TOKENS else [line.text]
                heading = section(introduction.rstrip(":"), *line.titles)
                yield from (Passage(heading, piece, line.page, line.is_row) for piece in pieces)
        introduction = ""


def joined(blocks: list[Block]) -> Iterator[Block]:
    """Mend the lists and sentences that a page break or a gap has cut, and drop what is empty."""
    for kind, run in groupby(blocks, key=type):
        alike = list(run)
        if kind is Listing:
            lists = [each for each in alike if isinstance(each, Listing)]
            items = screen("\n".join(item for each in lists for item in each.items)).split("\n")
            if items := [item.rstrip() for item in items if item.strip()]:
                yield Listing(items, lists[0].page)
        elif kind is Paragraph:
            yield from whole_paragraphs([each for each in alike if isinstance(each, Paragraph)])
        else:
            yield from alike


def whole_paragraphs(paragraphs: list[Paragraph]) -> list[Paragraph]:
    whole: list[Paragraph] = []
    for page, run in groupby(paragraphs, key=lambda each: each.page):
        # Screened together, as a private key spans many lines.
        texts = list(filter(None, screen("\n".join(" ".join(each.text.split()) for each in run)).split("\n")))
        if whole and texts and texts[0][0].islower() and whole[-1].text[-1] not in ".!?":
            whole[-1].text += f" {texts.pop(0)}"
        whole += [Paragraph(text, page) for text in texts if text.strip()]
    return whole


def introduces(sentence: str, following: Block | None) -> bool:
    if isinstance(following, Table):
        has_cells = any(cell.strip() for row in following.rows for cell in row.cells)
        return has_cells and len(sentence) <= LONGEST_TITLE and bool(CAPTION.fullmatch(sentence))
    return isinstance(following, Listing) and tokens_in(sentence) <= SENTENCE_TOKENS and sentence[-1] not in ".!]"


def list_parts(introduction: str, items: list[str]) -> Iterator[str]:
    """One part, unless the list is too long to be read at once. Each part starts with the introduction."""
    part = list[str]()
    size = 0
    for item in items:
        indent = item[: len(item) - len(item.lstrip())][:8]
        for piece in pieces_of(item.strip(), LIST_TOKENS):
            if part and size + tokens_in(piece) > LIST_TOKENS:
                yield "\n".join(filter(None, [introduction, *part]))
                part, size = [], 0
            part.append(indent + piece)
            size += tokens_in(piece)
    yield "\n".join(filter(None, [introduction, *part]))


def sentences_of(text: str) -> list[str]:
    """A fragment too short to stand alone joins the next sentence.

    One that starts with "It" or "But" joins the previous.
    """
    starts = [0]
    for end in SENTENCE_END.finditer(text):
        sentence = text[starts[-1] : end.start()]
        size = tokens_in(sentence)
        is_in_footnote = sentence.count("[") > sentence.count("]")
        continues = (is_in_footnote or REFERS_BACK.match(text, end.end())) and size < SENTENCE_TOKENS // 2
        if size >= MIN_SENTENCE_TOKENS and not continues:
            starts.append(end.end())
    return [sentence for start, end in pairwise([*starts, len(text)]) if (sentence := text[start:end].strip())]


def pieces_of(text: str, most: int = SENTENCE_TOKENS) -> Iterator[str]:
    ends = [token.end() for token in TOKEN.finditer(text)]
    start = used = 0
    while len(ends) - used > most:
        earliest, latest = ends[used + most // 3], ends[used + most - 1]
        cuts = ([match.end() for match in cut.finditer(text, earliest, latest)] for cut in CUTS)
        end = next((found[-1] for found in cuts if found), latest)
        yield text[start:end].strip()
        start = end
        while ends[used] <= end:
            used += 1
    yield text[start:].strip()


def chunks_of(passages: list[str], *, tokens: int, overlap: int) -> Iterator[Chunk]:
    sizes = list(map(tokens_in, passages))
    own = 0
    first = 0
    while own < len(sizes):
        end = own + 1
        while sum(sizes[first:end]) > tokens and first < own:
            first += 1
        while end < len(sizes) and sum(sizes[first : end + 1]) <= tokens:
            end += 1
        yield Chunk(first, own, end)
        earliest = first
        first = end
        own = end
        while first > earliest and sum(sizes[first - 1 : end]) <= overlap:
            first -= 1
