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
        blocks.append(Heading(frame_text(title.text_frame) if title is not None else "", 0 if is_cover else 1, page))
        blocks += blocks_of((shape for shape in slide.shapes if shape != title), page)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
            blocks += [Paragraph(text_of(paragraph), page) for paragraph in notes.paragraphs]
    saved_at = deck.core_properties.modified if deck.core_properties.created else None
    return Parsed(blocks, len(deck.slides), saved_at=saved_at, notices=notices)


def text_of(paragraph: Any) -> str:
    pieces = []
    for run in paragraph._p.iterchildren(qn("a:r"), qn("a:br"), qn("a:fld")):
        style = {} if (properties := run.find(qn("a:rPr"))) is None else properties.attrib
        text = run.findtext(qn("a:t"), " ")
        if style.get("strike", "noStrike") == "noStrike":
            pieces.append(text if style.get("baseline", "0") == "0" else raised(text))
    return "".join(pieces).strip()


def frame_text(frame: Any) -> str:
    return " ".join(map(text_of, frame.paragraphs)).strip()


def blocks_of(shapes: Iterable[Any], page: int) -> Iterator[Block]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        role = shape.placeholder_format.type if shape.is_placeholder else None
        if role in MARGINS or shape.element.xpath("./*/p:cNvPr[@hidden='1']"):
            continue
        if isinstance(shape, GroupShape):
            yield from blocks_of(shape.shapes, page)
        elif shape.has_text_frame:
            yield from frame_blocks(shape.text_frame, page, is_bulleted=role in BULLETED)
        elif getattr(shape, "has_table", False):
            yield Table(rows_of(shape.table, page))
        elif getattr(shape, "has_chart", False):
            yield from (chart_table(plot, page) for plot in shape.chart.plots)


def frame_blocks(frame: Any, page: int, *, is_bulleted: bool) -> Iterator[Block]:
    paragraphs, number = [(each, text) for each in frame.paragraphs if (text := text_of(each))], 0
    for paragraph, text in paragraphs:
        indent = "  " * paragraph.level
        if paragraph._p.xpath("a:pPr/a:buAutoNum"):
            yield Listing([f"{indent}{(number := number + 1)}. {text}"], page)
        elif isinstance(block := block_of(text, page), Listing):
            yield block
        elif len(paragraphs) > 1 and (is_bulleted or paragraph._p.xpath("a:pPr/a:buChar")):
            yield Listing([f"{indent}- {text}"], page)
        else:
            yield block


def rows_of(table: Any, page: int) -> list[Row]:
    grid = [list(row.cells) for row in table.rows]
    texts = [[frame_text(cell.text_frame) for cell in row] for row in grid]
    for top, row in enumerate(grid):
        for left, cell in enumerate(row):
            if cell.is_merge_origin:
                for covered in texts[top : top + cell.span_height]:
                    width = len(covered[left : left + cell.span_width])
                    covered[left : left + width] = [texts[top][left]] * width
    return [Row(cells, page, is_header=place == 0 and table.first_row) for place, cells in enumerate(texts)]


def chart_table(plot: Any, page: int) -> Table:
    """The figures that a chart is drawn from."""
    columns = [["" if value is None else f"{value:.12g}" for value in series.values] for series in plot.series]
    header = Row(["", *(series.name for series in plot.series)], page, is_header=True)
    rows = [Row([str(name), *values], page) for name, *values in zip(plot.categories, *columns, strict=False)]
    return Table([header, *rows] if rows else [])
