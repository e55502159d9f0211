"""Small documents, made with real writers."""

import io

import docx
import openpyxl
import pptx
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from fpdf import FPDF
from PIL import Image
from pptx.util import Inches
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, RectangleObject, TextStringObject


def pdf(*pages, password=None):
    """A page is a text, or a function that draws on it."""
    writer = FPDF()
    writer.set_font("Helvetica", size=11)
    if password:
        writer.set_encryption(owner_password=password, user_password=password)
    for page in pages:
        writer.add_page()
        page(writer) if callable(page) else writer.multi_cell(0, 6, page)
    return bytes(writer.output())


def saved(document, write):
    write(document)
    document.save(file := io.BytesIO())
    return file.getvalue()


def word(write):
    return saved(docx.Document(), write)


def workbook(write):
    return saved(openpyxl.Workbook(), write)


def deck(write):
    return saved(pptx.Presentation(), write)


def png():
    Image.new("L", (60, 80), "grey").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def fill(table, rows):
    """Of a Word document or a slide."""
    for top, row in enumerate(rows):
        for left, text in enumerate(row):
            table.cell(top, left).text = text
    return table


def word_table(document, rows):
    return fill(document.add_table(len(rows), len(rows[0])), rows)


def add_footnotes(document, notes):
    """`notes` maps a paragraph to its footnote. python-docx writes none."""
    body = ""
    for number, (paragraph, text) in enumerate(notes.items(), 2):
        paragraph.add_run()._r.append(parse_xml(f'<w:footnoteReference {nsdecls("w")} w:id="{number}"/>'))
        body += f'<w:footnote w:id="{number}"><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:footnote>'
    xml = f"<w:footnotes {nsdecls('w')}>{body}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, xml, document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)


def add_slide(presentation, title, bullets=(), notes="", table=None):
    slide = presentation.slides.add_slide(presentation.slide_layouts[1 if bullets else 5])
    slide.shapes.title.text = title
    if bullets:
        slide.placeholders[1].text = "\n".join(bullets)
    if table:
        fill(slide.shapes.add_table(len(table), len(table[0]), *map(Inches, (0.5, 2, 9, 3))).table, table)
    if notes:
        slide.notes_slide.notes_text_frame.text = notes
    return slide


def filled_form(content, fields):
    """`fields` maps a field's name to its value and its rectangle on the first page."""
    writer = PdfWriter(clone_from=io.BytesIO(content))
    widgets = ArrayObject()
    for name, (value, rectangle) in fields.items():
        widget = {"/Subtype": NameObject("/Widget"), "/FT": NameObject("/Tx"), "/Rect": RectangleObject(rectangle)}
        widget |= {"/T": TextStringObject(name), "/V": TextStringObject(value)}
        added = writer.add_annotation(0, DictionaryObject({NameObject(key): each for key, each in widget.items()}))
        widgets.append(added.indirect_reference)
    writer.root_object[NameObject("/AcroForm")] = DictionaryObject({NameObject("/Fields"): widgets})
    writer.write(file := io.BytesIO())
    return file.getvalue()
