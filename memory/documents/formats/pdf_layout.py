"""From the lines of a PDF's pages to headings, paragraphs, lists and tables, across page breaks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise

from memory.documents.formats.lines import LIST_ITEM, block_of, starts_item, unwrapped, with_plain_titles, wrap_width
from memory.documents.formats.pdf_tables import Line, aligned_rows, is_prose
from memory.documents.formats.pdf_words import LINE_END_HYPHEN
from memory.documents.structure import MINOR_HEADING, Block, Heading, Listing, Paragraph, Row, Table, footnote

Item = Line | Block

PAGE_NUMBER = re.compile(r"\b(?:page|p\.) ?\d+(?: ?(?:of|/) ?\d+)?|^[-– ]*\d{1,4}(?: ?(?:of|/) ?\d+)?[-– ]*$", re.I)
MARK = re.compile(r"(?<=.)\^(\d+)")
NOTE = re.compile(r"\^?(\d{1,2})[.)]? ?(\D.*)")
# As multiples of the font size.
LARGER = 1.12
WIDEST_LEADING = 1.75
WIDEST_ROW_GAP = 2.5
LONGEST_HEADING = 120
LONGEST_LABEL = 50


def lay_out(pages: list[list[Item]]) -> tuple[list[Block], list[str]]:
    """The blocks, and what the page headers and footers say."""
    sizes: Counter[float] = Counter()
    for line in (item for page in pages for item in page if isinstance(item, Line)):
        sizes[round(line.size)] += len(line.text)
    body = sizes.most_common(1)[0][0] if sizes else 0
    margins = headers_and_footers(pages, body)
    items = [
        item for page in pages for item in with_footnotes([each for each in page if id(each) not in margins], body)
    ]
    larger = sorted((size for size in sizes if size > LARGER * body), reverse=True)
    levels = {size: min(rank, MINOR_HEADING - 2) for rank, size in enumerate(larger, 1)}
    blocks: list[Block] = []
    for is_text, run in groupby(with_tables(items, body), key=lambda item: isinstance(item, Line)):
        alike = list(run)
        if is_text:
            blocks += text_blocks([each for each in alike if isinstance(each, Line)], levels)
        else:
            blocks += join_split_tables([each for each in alike if not isinstance(each, Line)])
    if not any(isinstance(block, Heading) for block in blocks[1:]):
        blocks = with_plain_titles(blocks)
    return blocks, list(dict.fromkeys(filter(None, margins.values())))


def headers_and_footers(pages: list[list[Item]], body: float) -> dict[int, str]:
    """The lines that repeat at the top or bottom of most pages, by `id`, without their page numbers."""
    found: dict[str, list[Line]] = defaultdict(list)
    for number, page in enumerate(pages, 1):
        lines = sorted((item for item in page if isinstance(item, Line)), key=lambda line: line.box.y)
        for edge in [lines[:2], lines[:-3:-1]] if len(page) > 1 and lines else []:
            line = edge[0]
            is_apart = (
                len(edge) == 1 or -min(line.box.top - edge[1].box.bottom, edge[1].box.top - line.box.bottom) > body
            )
            if is_apart and line.size <= LARGER * body and line not in found[text := unnumbered(line, number)]:
                found[text].append(line)
    least = max(2, len(pages) / 2)
    return {id(line): text for text, lines in found.items() if len(lines) >= least or not text for line in lines}


def unnumbered(line: Line, number: int) -> str:
    return re.sub(rf"^{number}\b|\b{number}$", "", PAGE_NUMBER.sub("", line.text)).strip(" -–|·")


def with_footnotes(page: list[Item], body: float) -> list[Item]:
    """Move each note in small type to its raised number."""
    kept: list[Item] = []
    notes: dict[str, str] = {}
    spans = [span for item in page if isinstance(item, Line) for span in item.spans]
    rows = [row for item in page if isinstance(item, Table) for row in item.rows]
    texts = [*(span.text for span in spans), *(cell for row in rows for cell in row.cells)]
    marks = {mark for text in texts for mark in MARK.findall(text)}
    mark = ""
    for item in page:
        is_small = isinstance(item, Line) and item.size < 0.95 * body
        if isinstance(item, Line) and is_small and (note := NOTE.fullmatch(item.text)) and note[1] in marks:
            mark = note[1]
            notes[mark] = note[2]
        elif isinstance(item, Line) and is_small and mark:
            notes[mark] += f" {item.text}"
        else:
            kept.append(item)
            mark = ""
    placed = partial(MARK.sub, lambda each: footnote(notes.get(each[1], "")) or each[0])
    for span in spans:
        span.text = placed(span.text)
    for row in rows:
        row.cells = list(map(placed, row.cells))
    return kept


def with_tables(items: list[Item], body: float) -> Iterator[Item]:
    run: list[Line] = []
    for item, following in pairwise([*items, None, None]):
        if run and not (isinstance(item, Line) and extends(run, item, following, body)):
            yield from table_or_lines(run)
            run = []
        if isinstance(item, Line) and (run or len(item.cells) > 1):
            run.append(item)
        elif item:
            yield item


def extends(run: list[Line], line: Line, following: Item | None, body: float) -> bool:
    last = run[-1]
    if line.page == last.page and not -line.size < last.box.bottom - line.box.top < WIDEST_ROW_GAP * line.size:
        return False
    if len(line.cells) > 1:
        return line.page == last.page or len(line.cells) <= max(len(each.cells) for each in run[-20:])
    # The label of a group of rows, unless a header follows.
    is_label = len(line.text) <= LONGEST_LABEL and line.size <= LARGER * body and line.text[-1] not in ".:"
    is_above_row = isinstance(following, Line) and len(following.cells) == len(last.cells) > 1 and not following.is_bold
    return is_label and is_above_row


def table_or_lines(run: list[Line]) -> Iterator[Item]:
    rows = [line.cells for line in run]
    if len(run) < (2 if min(map(len, rows)) > 2 else 3):
        yield from run
    elif len(set(map(len, rows))) == 1 and is_prose(rows):
        yield from (cell for column in zip(*rows, strict=True) for cell in column)
    else:
        yield Table(list(aligned_rows(run)))


def unhyphenated(row: Row) -> Row:
    return Row([cell.replace(f"{LINE_END_HYPHEN} ", "") for cell in row.cells], row.page, row.is_header)


def join_split_tables(blocks: list[Block]) -> list[Block]:
    """A table at the top of a page continues one of the same width at the bottom of the previous page."""
    joined: list[Block] = []
    for block in blocks:
        if isinstance(block, Table):
            block.rows = list(map(unhyphenated, block.rows))
            if joined and isinstance(last := joined[-1], Table):
                end, start = last.rows[-1], block.rows[0]
                if end.page < start.page and len(end.cells) == len(start.cells):
                    last.rows += [Row([], start.page), *block.rows]
                    continue
        joined.append(block)
    return joined


def text_blocks(lines: list[Line], levels: dict[float, int]) -> Iterator[Block]:
    width = wrap_width([line.text for line in lines])
    item_left = None
    for group in group_by_style(lines, width):
        first = group[0]
        text = "\n".join(line.text for line in group).replace(f"{LINE_END_HYPHEN}\n", "")
        if (level := levels.get(round(first.size))) and len(text) <= LONGEST_HEADING and text[-1] not in ".,;":
            yield Heading(" ".join(text.split()), level, first.page)
            item_left = None
        elif LIST_ITEM.match(text) and not (first.is_bold and len(group) == 1):
            hanging = [line.text for line in group[1:] if line.box.left > first.box.left + 2]
            parts = [" ".join(text.split())] if len(hanging) == len(group) - 1 else unwrapped(text.split("\n"), width)
            item_left = min(item_left or first.box.left, first.box.left)
            indent = "  " if first.box.left > item_left + first.size else ""
            yield Listing([indent + re.sub(r"^[^\w(☐☑☒]", "-", parts[0])], first.page)
            yield from (Paragraph(part, first.page) for part in parts[1:])
        else:
            is_bold = first.is_bold and not text[0].islower()
            yield from (block_of(part, first.page, is_bold=is_bold) for part in unwrapped(text.split("\n"), width))


def group_by_style(lines: list[Line], width: int) -> list[list[Line]]:
    """Lines that follow each other closely in the same type. Each item of a list starts a group."""
    groups: list[list[Line]] = []
    for above, line in zip([None, *lines], lines, strict=False):
        if above is None or line.page != above.page or starts_item(line.text, [groups[-1][0].text, above.text], width):
            groups.append([line])
            continue
        is_alike = (round(above.size), above.is_bold) == (round(line.size), line.is_bold)
        is_close = 0 < above.spans[-1].baseline - line.spans[0].baseline <= WIDEST_LEADING * line.size
        if (is_alike and is_close) or (line.text[0].islower() and above.size <= LARGER * line.size):
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups
