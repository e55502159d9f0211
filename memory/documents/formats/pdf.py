"""PDFs. PDFium is quick and knows the most fonts; pypdf reads the pages that hold right-to-left text."""

import io
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from memory.documents.errors import Cause, Unreadable, locked, require_within_limit
from memory.documents.formats.images import LONGEST_SIDE, data_url
from memory.documents.formats.lines import block_of, unwrapped
from memory.documents.formats.pdf_forms import with_fields
from memory.documents.formats.pdf_graphics import Box, drawing_of
from memory.documents.formats.pdf_layout import Item, lay_out
from memory.documents.formats.pdf_tables import Line, grids_of, lines_of, ruled_table
from memory.documents.formats.pdf_words import spans_of, upright_of
from memory.documents.structure import Parsed, Picture

if TYPE_CHECKING:
    from pypdf import PageObject

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
MAX_DRAWN_SCANS = 50
# A scan may bear a stamp or a page number as text.
LONGEST_STAMP = 100


def read_pdf(content: bytes, *, draws: bool) -> Parsed:
    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise locked() from None
        raise
    document.init_forms()
    pages = []
    size = 0
    drawn = 0
    for number, page in enumerate(document, 1):
        items = list(items_of(page, number))
        text = " ".join(item.text for item in items if isinstance(item, Line))
        if RIGHT_TO_LEFT.search(text) and (lines := in_reading_order(content, number).splitlines()):
            items = [block_of(each, number) for each in unwrapped(lines)]
        if draws and drawn < MAX_DRAWN_SCANS and items and isinstance(scan := items[-1], Picture):
            scan.data_url = data_url(page.render(LONGEST_SIDE / max(page.get_size()), grayscale=True).to_pil())
            drawn += 1
        page.close()
        size += len(text)
        require_within_limit(characters=size)
        pages.append(items)
    if not any(pages):
        raise Unreadable(Cause.NO_TEXT, "has no text: it is blank, or a scan. Run OCR on it first.")
    blocks, margins = lay_out(pages)
    return Parsed(blocks, len(pages), margins, saved_at(document))


def items_of(page: pypdfium2.PdfPage, number: int) -> Iterator[Item]:
    text = page.get_textpage()
    upright = upright_of(text)
    drawing = drawing_of(page, upright)
    spans = with_fields(spans_of(page, text, upright, drawing), page, upright)
    grids = [(grid, grid.box) for grid in grids_of(drawing)]
    grid_numbers = [next((at for at, (_, box) in enumerate(grids) if box.holds(span.box)), None) for span in spans]
    done = set()
    for grid_number, run in groupby(zip(grid_numbers, spans, strict=True), key=lambda pair: pair[0]):
        if grid_number is None:
            yield from lines_of([span for _, span in run], number)
        elif grid_number not in done:
            done.add(grid_number)
            yield ruled_table(
                grids[grid_number][0],
                [span for at, span in zip(grid_numbers, spans, strict=True) if at == grid_number],
                number,
            )
    written = sum(len(span.text) for span in spans)
    covered = sum(image.area for image in drawing.images)
    if covered and (not written or (written < LONGEST_STAMP and covered > Box(*page.get_bbox()).area / 2)):
        yield Picture("", number)


def saved_at(document: pypdfium2.PdfDocument) -> datetime | None:
    for key in ("ModDate", "CreationDate"):
        with suppress(ValueError):
            day = document.get_metadata_value(key).removeprefix("D:")[:8]
            return datetime.strptime(day, "%Y%m%d").replace(hour=12, tzinfo=UTC)
    return None


def in_reading_order(content: bytes, number: int) -> str:
    """Empty where pypdf cannot read a page that PDFium could."""
    try:
        return str(pypdf_pages(content)[number - 1].extract_text())
    except MemoryError:
        raise
    except Exception:
        return ""


@cache
def pypdf_pages(content: bytes) -> "list[PageObject]":
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    return list(PdfReader(io.BytesIO(content)).pages)
