"""Presentations: each slide is a page under its title, followed by the speaker's notes."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape

from memory.documents.formats.lines import block_of
from memory.documents.structure import Block, Heading, Listing, Paragraph, Parsed, Row, Table, raised

MARGINS = (PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE)
BULLETED = (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT)
DEEPEST_LEVEL = 8


def read(content: bytes) -> Parsed:
    deck = pptx.Presentation(io.BytesIO(content))
    blocks: list[Block] = []
    notices = []
    for page, slide in enumerate(deck.slides, 1):
        if slide.element.get("show") in ("0", "false"):
            notices.append(f"Slide {page} is hidden, and was left out.")
            continue
        title = slide.shapes.title
        is_cover = page == 1 and title is not None and title.placeholder_format.type == PP_PLACEHOLDER.CENTER_TITLE
        blocks.append(Heading(joined_text(title.element) if title is not None else "", 0 if is_cover else 1, page))
        blocks += blocks_of((shape for shape in slide.shapes if shape != title), page)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder) is not None:
            blocks += [Paragraph(text_of(paragraph), page) for paragraph in paragraphs_in(notes.element)]
    saved_at = deck.core_properties.modified if deck.core_properties.created else None
    return Parsed(blocks, len(deck.slides), saved_at=saved_at, notices=notices)


def paragraphs_in(element: Any) -> list[Any]:
    """The XML paragraphs of a shape or a cell. `python-pptx` does not say what is struck, raised or bulleted."""
    return list(element.iter(qn("a:p")))


def text_of(paragraph: Any) -> str:
    pieces = []
    for run in paragraph.iterchildren(qn("a:r"), qn("a:br"), qn("a:fld")):
        style = {} if (properties := run.find(qn("a:rPr"))) is None else properties.attrib
        text = run.findtext(qn("a:t"), " ")
        if style.get("strike", "noStrike") == "noStrike":
            pieces.append(text if style.get("baseline", "0") == "0" else raised(text))
    return "".join(pieces).strip()


def joined_text(element: Any) -> str:
    return " ".join(map(text_of, paragraphs_in(element))).strip()


def blocks_of(shapes: Iterable[Any], page: int) -> Iterator[Block]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        role = shape.placeholder_format.type if shape.is_placeholder else None
        if role in MARGINS or shape.element.xpath("./*/p:cNvPr[@hidden='1']"):
            continue
        if isinstance(shape, GroupShape):
            yield from blocks_of(shape.shapes, page)
        elif shape.has_text_frame:
            yield from text_blocks(shape, page, is_bulleted=role in BULLETED)
        elif getattr(shape, "has_table", False):
            yield Table(rows_of(shape, page))
        elif getattr(shape, "has_chart", False):
            yield from (chart_table(plot, page) for plot in shape.chart.plots)


def text_blocks(shape: Any, page: int, *, is_bulleted: bool) -> Iterator[Block]:
    paragraphs = [(each, text) for each in paragraphs_in(shape.element) if (text := text_of(each))]
    number = 0
    for paragraph, text in paragraphs:
        levels = paragraph.xpath("a:pPr/@lvl")
        indent = "  " * min(int(levels[0]), DEEPEST_LEVEL) if levels else ""
        block = block_of(text, page)
        if paragraph.xpath("a:pPr/a:buAutoNum"):
            number += 1
            yield Listing([f"{indent}{number}. {text}"], page)
        elif isinstance(block, Listing):
            yield block
        elif len(paragraphs) > 1 and (is_bulleted or paragraph.xpath("a:pPr/a:buChar")):
            yield Listing([f"{indent}- {text}"], page)
        else:
            yield block


def rows_of(shape: Any, page: int) -> list[Row]:
    table = shape.table
    grid = [list(row.cells) for row in table.rows]
    texts = [[joined_text(cell) for cell in row.iter(qn("a:tc"))] for row in shape.element.iter(qn("a:tr"))]
    for top, row in enumerate(grid):
        for left, cell in enumerate(row):
            if cell.is_merge_origin:
                for covered in texts[top : top + cell.span_height]:
                    width = len(covered[left : left + cell.span_width])
                    covered[left : left + width] = [texts[top][left]] * width
    return [Row(cells, page, is_header=position == 0 and table.first_row) for position, cells in enumerate(texts)]


def chart_table(plot: Any, page: int) -> Table:
    """The figures that a chart is drawn from."""
    columns = [["" if value is None else f"{value:.12g}" for value in series.values] for series in plot.series]
    header = Row(["", *(series.name for series in plot.series)], page, is_header=True)
    rows = [Row([str(name), *values], page) for name, *values in zip(plot.categories, *columns, strict=False)]
    return Table([header, *rows] if rows else [])
