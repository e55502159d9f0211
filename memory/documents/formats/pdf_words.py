"""The words that a reader sees on a PDF's page, with where and how each is set."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, PdfPage, PdfTextPage, raw

from memory.documents.formats.lines import MARKER
from memory.documents.formats.pdf_graphics import Box, Colour, Drawing, address_of, fill_of, outputs
from memory.documents.structure import raised

LINE_END_HYPHEN = "\x02"
WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
BOLD_FONT = re.compile(rb"bold|black|heavy|cmbx", re.IGNORECASE)
ONLY_A_MARKER = re.compile(MARKER)
# As a multiple of the font size. A justified space stays narrower.
MIN_COLUMN_GAP = 1.0
# A narrower gap separates columns if several lines have it at one position. PDFium takes kerning for a space.
MIN_ALIGNED_GAP = 0.5
MIN_ALIGNED_LINES = 3
MIN_SPACE = 0.12
SMALLEST_TYPE = 1.5
WHITE = (255, 255, 255, 255)


class Style(NamedTuple):
    size: float
    is_bold: bool
    colour: Colour
    is_invisible: bool
    is_slanted: bool
    order: int


@dataclass
class Span:
    """A word, or words that follow each other closely on one line."""

    text: str
    box: Box
    baseline: float
    size: float
    is_bold: bool


def upright_of(text: PdfTextPage) -> PdfMatrix:
    """The turn after which most of the text runs from left to right."""
    count = text.count_chars()
    turns = Counter([(1, 0)])
    for at in range(0, count, count // 20 + 1):
        raw.FPDFText_GetMatrix(text.raw, at, matrix := raw.FS_MATRIX())
        angle = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) * math.pi / 2
        turns[round(math.cos(angle)), round(math.sin(angle))] += 1
    cosine, sine = turns.most_common(1)[0][0]
    return PdfMatrix(cosine, -sine, sine, cosine)


def style_of(text: PdfTextPage, at: int, handle: Any, drawing: Drawing) -> Style:
    raw.FPDFText_GetMatrix(text.raw, at, matrix := raw.FS_MATRIX())
    raw.FPDFText_GetFontInfo(text.raw, at, font := ctypes.create_string_buffer(128), len(font), None)
    mode = raw.FPDFTextObj_GetTextRenderMode(handle)
    colour = fill_of(handle)
    return Style(
        size=round(abs(raw.FPDFText_GetFontSize(text.raw, at)) * math.hypot(matrix.c, matrix.d), 1),
        is_bold=bool(BOLD_FONT.search(font.value)) or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE,
        colour=colour,
        is_invisible=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or colour[3] == 0,
        is_slanted=min(abs(matrix.a), abs(matrix.b)) > 0.3 * max(abs(matrix.a), abs(matrix.b)),
        order=drawing.text_order.get(address_of(handle), 0),
    )


def words_of(text: PdfTextPage, upright: PdfMatrix, drawing: Drawing) -> Iterator[tuple[Span, Style]]:
    styles: dict[int, Style] = {}

    def style_at(at: int) -> Style:
        if (address := address_of(handle := raw.FPDFText_GetTextObject(text.raw, at))) not in styles:
            styles[address] = style_of(text, at, handle, drawing)
        return styles[address]

    characters = "".join(chr(min(raw.FPDFText_GetUnicode(text.raw, at), 0x10FFFF)) for at in range(text.count_chars()))
    for word in WORD.finditer(characters):
        positions = range(*word.span())
        is_even = style_at(positions[0]) is style_at(positions[-1])
        for run in [positions] if is_even else [list(run) for _, run in groupby(positions, key=style_at)]:
            first, last = (Box(*text.get_charbox(at, loose=True)) for at in (run[0], run[-1]))
            origin = outputs(raw.FPDFText_GetCharOrigin, text.raw, run[0], count=2, kind=ctypes.c_double)
            letters = characters[run[0] : run[-1] + 1].replace("\ufffe", LINE_END_HYPHEN)
            letters = letters.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
            box, style = Box(*upright.on_rect(*(first | last))), style_at(run[0])
            spaced = f" {letters}" if run[0] == positions[0] else letters
            yield Span(spaced, box, upright.on_point(*origin)[1], style.size, style.is_bold), style


def looks_like(a: Colour, b: Colour) -> bool:
    return all(abs(one - other) < 12 for one, other in zip(a[:3], b[:3], strict=True))


def is_hidden(word: Span, style: Style, drawing: Drawing) -> bool:
    """Invisible text over a picture is what OCR made of it, and counts. Slanted text is a watermark."""
    if style.is_invisible:
        return not any(image.holds(word.box) for image in drawing.images)
    behind = [shape for shape in drawing.shapes if shape.box.holds(word.box)]
    if looks_like(style.colour, WHITE) and all(each.colour and looks_like(each.colour, WHITE) for each in behind):
        return True
    patches = [each for each in behind if each.is_solid and word.size / 2 < each.box.height < 3 * word.size]
    is_covered = any(
        each.box.overlap(word.box) > 0.8 * (word.box.right - word.box.left)
        and (each.order > style.order or (each is behind[-1] and looks_like(each.colour or WHITE, style.colour)))
        for each in patches
    )
    return is_covered or style.is_slanted or style.size < SMALLEST_TYPE


def struck_boxes(page: PdfPage, upright: PdfMatrix, drawing: Drawing, words: list[Span]) -> Iterator[Box]:
    """Where a line runs through the letters and ends with them, or a reviewer has struck them out."""
    for rule in drawing.across:
        crossed = [word for word in words if 0.15 * word.size < rule.at - word.baseline < 0.6 * word.size]
        near = [(word.box.left - word.size, word.box.right + word.size) for word in crossed]
        if all(any(left <= end <= right for left, right in near) for end in (rule.start, rule.end)):
            yield Box(rule.start, rule.at - crossed[0].size / 2, rule.end, rule.at + crossed[0].size / 2)
    for annotation in annotations_of(page, raw.FPDF_ANNOT_STRIKEOUT):
        for at in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, at, quad := raw.FS_QUADPOINTSF())
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            yield Box(*upright.on_rect(min(xs), min(ys), max(xs), max(ys)))


def annotations_of(page: PdfPage, kind: int) -> Iterator[Any]:
    for at in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, at)
        if raw.FPDFAnnot_GetSubtype(annotation) == kind:
            yield annotation
        raw.FPDFPage_CloseAnnot(annotation)


def spans_of(page: PdfPage, text: PdfTextPage, upright: PdfMatrix, drawing: Drawing) -> list[Span]:
    """In the order in which they are drawn."""
    sheet = Box(*upright.on_rect(*page.get_bbox()))
    words = [
        word
        for word, style in words_of(text, upright, drawing)
        if word.box.overlap(sheet) >= 0 and sheet.bottom <= word.box.y <= sheet.top
        if not is_hidden(word, style, drawing)
    ]
    struck = list(struck_boxes(page, upright, drawing, words))
    edges = Counter(
        round(b.box.left, 1) for a, b in pairwise(words) if b.box.left - a.box.right > MIN_ALIGNED_GAP * b.size
    )
    spans: list[Span] = []
    for word in words:
        if any(box.holds(word.box) for box in struck):
            word = replace(word, text="")  # it still takes up room, so that no gap opens between two columns
        is_aligned = edges[round(word.box.left, 1)] >= MIN_ALIGNED_LINES
        if spans and continues(last := spans[-1], word, drawing, is_aligned=is_aligned):
            if word.box.left - last.box.right < MIN_SPACE * word.size:
                word.text = word.text.lstrip()
            is_raised = word.size < 0.85 * last.size and word.baseline - last.baseline > 0.15 * last.size
            last.text += raised(word.text.strip()) if is_raised and word.text.strip().isdigit() else word.text
            last.box, last.is_bold = last.box | word.box, last.is_bold and word.is_bold
            if word.size > last.size:
                last.size, last.baseline = word.size, word.baseline
        else:
            spans.append(replace(word, text=f"• {word.text.strip()}") if has_bullet(word, drawing) else word)
    return [replace(span, text=span.text.strip()) for span in spans if span.text.strip()]


def has_bullet(word: Span, drawing: Drawing) -> bool:
    """A browser draws a list's bullets as shapes."""
    before = word.box._replace(left=word.box.left - 2 * word.size, right=word.box.left)
    return any(before.holds(dot) for dot in drawing.dots)


def continues(span: Span, word: Span, drawing: Drawing, *, is_aligned: bool) -> bool:
    size = max(span.size, word.size)
    gap = word.box.left - span.box.right
    usual = MIN_ALIGNED_GAP if is_aligned else MIN_COLUMN_GAP
    widest = 4 if ONLY_A_MARKER.fullmatch(span.text.strip()) else usual
    return (
        abs(span.baseline - word.baseline) < 0.6 * size
        and -size < gap <= widest * size
        and not any(
            span.box.right - 1 <= rule.at <= word.box.left + 1 and rule.reaches(word.box.y) for rule in drawing.down
        )
    )
