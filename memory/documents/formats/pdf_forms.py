"""What was typed or ticked in a PDF's form. It is kept apart from the page's own text."""

import ctypes
import re
from typing import Any

from pypdfium2 import PdfMatrix, PdfPage, raw

from memory.documents.formats.pdf_graphics import Box
from memory.documents.formats.pdf_words import Span, annotations_of

LONGEST_VALUE = 20_000
TYPED = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
TICKS = ("not ticked", "ticked")
PASSWORD = 1 << 13
AUTOMATIC_NAME = re.compile(r"[\d\[]")  # "Text1", "f1_01[0]"


def string_of(function: Any, form: Any, widget: Any) -> str:
    buffer = (raw.FPDF_WCHAR * LONGEST_VALUE)()
    function(form, widget, buffer, ctypes.sizeof(buffer))
    return " ".join(bytes(buffer).decode("utf-16-le", "ignore").partition("\0")[0].split())


def with_fields(spans: list[Span], page: PdfPage, upright: PdfMatrix) -> list[Span]:
    """Each field's value follows its label. A field with no label beside it comes last, under its own name."""
    form = page.formenv.raw if page.formenv else None
    size = min((span.size for span in spans), default=10)
    for widget in annotations_of(page, raw.FPDF_ANNOT_WIDGET) if form else []:
        if not (value := value_of(form, widget)):
            continue
        raw.FPDFAnnot_GetRect(widget, rect := raw.FS_RECTF())
        box = Box(*upright.on_rect(rect.left, rect.bottom, rect.right, rect.top))
        name = string_of(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
        name = name or string_of(raw.FPDFAnnot_GetFormFieldName, form, widget).replace("_", " ")
        if label := label_of(box, spans, is_tick=value in TICKS, has_name=not AUTOMATIC_NAME.search(name)):
            label.text = f"{label.text.rstrip(':_. ')}: {value}"
            label.is_bold = False
        else:
            spans = [*spans, Span(f"{name}: {value}", box, box.bottom, size, is_bold=False)]
    return spans


def value_of(form: Any, widget: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    flags = raw.FPDFAnnot_GetFormFieldFlags(form, widget)
    if raw.FPDFAnnot_GetFlags(widget) & raw.FPDF_ANNOT_FLAG_HIDDEN or flags & PASSWORD:
        return ""
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return TICKS[bool(raw.FPDFAnnot_IsChecked(form, widget))]
    return (string_of(raw.FPDFAnnot_GetFormFieldValue, form, widget) or "not filled in") if kind in TYPED else ""


def label_of(box: Box, spans: list[Span], *, is_tick: bool, has_name: bool) -> Span | None:
    """The nearest words on the field's line or, for a field with no name of its own, just above it."""
    beside = [span for span in spans if abs(span.box.y - box.y) < span.size and (is_tick or span.box.left < box.left)]
    above = [span for span in spans if 0 < span.box.y - box.top < 2 * span.size and span.box.overlap(box) > 0]
    return max(beside or ([] if has_name else above), key=lambda span: span.box.overlap(box), default=None)
