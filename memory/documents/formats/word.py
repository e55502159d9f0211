"""Word documents. The XML is walked directly, as `python-docx` leaves out tracked insertions and content controls."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from memory.documents.formats.lines import block_of, with_plain_titles
from memory.documents.structure import Block, Heading, Listing, Parsed, Row, Table, footnote, raised

Element = Any
PAGE_BREAK = "\f"
SPACING = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-", qn("w:p"): "\n"}
# Deleted text, formatting, and the second copy of a text box that is kept for old versions of Word.
UNSEEN = ("}del", "}moveFrom", "}pPr", "}rPr", "}sdtPr", "}Fallback")
HIDING = ("w:strike", "w:dstrike", "w:vanish")
NOTES = {qn("w:footnoteReference"): "footnotes", qn("w:endnoteReference"): "endnotes"}
HEADING_STYLE = re.compile(r"heading (\d)|title", re.IGNORECASE)
DEEPEST_STYLE = 10
WIDEST_SPAN = 64


def read(content: bytes) -> Parsed:
    document = docx.Document(io.BytesIO(content))
    reader = Reader(document)
    blocks = list(reader.blocks_in(document.element.body))
    margins = (reader.text_of(part) for kind in ("header", "footer") for part in parts_of(document, kind))
    return Parsed(
        blocks if any(isinstance(block, Heading) for block in blocks) else with_plain_titles(blocks),
        reader.page,
        [line for text in margins for line in text.split("\n") if line.strip()],
        document.core_properties.modified if document.core_properties.created else None,
    )


def parts_of(document: Any, kind: str) -> list[Element]:
    relations = document.part.rels.values()
    return [parse_xml(each.target_part.blob) for each in relations if each.reltype.endswith(f"/{kind}")]


def value_of(element: Element, path: str) -> str | None:
    """The `w:val` at a path such as `w:pPr/w:pStyle`. A bare flag is on."""
    found = element.find("/".join(map(qn, path.split("/"))))
    return None if found is None else str(found.get(qn("w:val"), "1"))


def is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


def children(parent: Element, *tags: str) -> Iterator[Element]:
    """The nearest descendants with these tags, through any wrappers."""
    for child in parent:
        if child.tag in map(qn, tags):
            yield child
        elif not str(child.tag).endswith(UNSEEN):
            yield from children(child, *tags)


class Reader:
    def __init__(self, document: Any) -> None:
        def by_id(kind: str, tag: str, key: str) -> dict[str, Element]:
            return {each.get(qn(key)): each for part in parts_of(document, kind) for each in part.iter(qn(tag))}

        self.styles = by_id("styles", "w:style", "w:styleId")
        self.lists = by_id("numbering", "w:num", "w:numId")
        self.list_formats = by_id("numbering", "w:abstractNum", "w:abstractNumId")
        self.notes = {kind: by_id(kind, f"w:{kind[:-1]}", "w:id") for kind in NOTES.values()}
        self.counts: Counter[tuple[str, int]] = Counter()
        self.page, self.is_page_empty = 1, True

    def setting(self, element: Element, style_id: str | None, path: str) -> str | None:
        """An element's own setting, else its style's, else that of the style which that one is based on."""
        for _ in range(DEEPEST_STYLE):
            if (value := value_of(element, path)) is not None or style_id not in self.styles:
                return value
            element = self.styles[style_id or ""]
            style_id = value_of(element, "w:basedOn")
        return None

    def has(self, run: Element, flag: str) -> bool:
        own = self.setting(run, value_of(run, "w:rPr/w:rStyle"), f"w:rPr/{flag}")
        paragraph = next(run.iterancestors(qn("w:p")), run)
        return is_on(own or self.setting(run, value_of(paragraph, "w:pPr/w:pStyle"), f"w:rPr/{flag}"))

    def text_of(self, element: Element) -> str:
        if str(element.tag).endswith(UNSEEN) or value_of(element, "w:sdtPr/w:showingPlcHdr"):  # "Click to enter text"
            return ""
        if element.tag == qn("w:t"):
            return str(element.text or "")
        if element.tag == qn("w:lastRenderedPageBreak") or element.get(qn("w:type")) == "page":
            return PAGE_BREAK
        if element.tag in NOTES:  # taken out, so that a note which refers to itself ends
            note = self.notes[NOTES[element.tag]].pop(element.get(qn("w:id")), None)
            return "" if note is None else footnote(self.text_of(note))
        text = "".join(map(self.text_of, element)) + SPACING.get(element.tag, "")
        if element.tag == qn("w:r") and text:
            if any(self.has(element, flag) for flag in HIDING):
                return PAGE_BREAK * text.count(PAGE_BREAK)
            return raised(text) if value_of(element, "w:rPr/w:vertAlign") == "superscript" else text
        return text

    def is_bold(self, element: Element) -> bool:
        runs = (run for run in element.iter(qn("w:r")) if (run.findtext(qn("w:t")) or "").strip())
        return all(self.has(run, "w:b") for run in runs)

    def turn_page(self) -> None:
        """Word records a typed page break twice, so a break on an empty page does not count."""
        if not self.is_page_empty:
            self.page += 1
        self.is_page_empty = True

    def blocks_in(self, parent: Element) -> Iterator[Block]:
        for element in children(parent, "w:p", "w:tbl"):
            if element.tag == qn("w:p"):
                yield from self.paragraph_blocks(element)
            elif all(len(list(children(row, "w:tc"))) == 1 for row in children(element, "w:tr")):  # a box around text
                yield from (block for cell in children(element, "w:tc") for block in self.blocks_in(cell))
            else:
                yield Table(list(self.rows_of(element)))

    def paragraph_blocks(self, paragraph: Element) -> Iterator[Block]:
        style_id = value_of(paragraph, "w:pPr/w:pStyle")
        if is_on(self.setting(paragraph, style_id, "w:pPr/w:pageBreakBefore")):
            self.turn_page()
        text = self.text_of(paragraph)
        page = 0
        for number, part in enumerate(text.split(PAGE_BREAK)):
            if number:
                self.turn_page()
            if part.strip():
                page = page or self.page
                self.is_page_empty = False
        name = (value_of(self.styles[style_id], "w:name") or "") if style_id in self.styles else ""
        lines = [line.strip() for line in text.replace(PAGE_BREAK, "").split("\n") if line.strip()]
        if not lines or name.lower().startswith("toc "):
            return
        outline = self.setting(paragraph, style_id, "w:pPr/w:outlineLvl") or "9"
        if (heading := HEADING_STYLE.fullmatch(name)) or outline != "9":
            yield Heading(" ".join(lines), int(heading[1] or 0) if heading else int(outline) + 1, page)
        elif marker := self.marker(paragraph, style_id):
            yield Listing([f"{marker} {' '.join(lines)}"], page)
        else:
            yield from (block_of(line, page, is_bold=len(lines) == 1 and self.is_bold(paragraph)) for line in lines)

    def marker(self, paragraph: Element, style_id: str | None) -> str:
        """Word works out a list's numbers as it draws them."""
        list_id = self.setting(paragraph, style_id, "w:pPr/w:numPr/w:numId") or ""
        if list_id not in self.lists:
            return ""
        depth = int(self.setting(paragraph, style_id, "w:pPr/w:numPr/w:ilvl") or 0)
        levels = self.list_formats.get(value_of(self.lists[list_id], "w:abstractNumId") or "", [])
        level = next((each for each in levels if each.get(qn("w:ilvl")) == str(depth)), None)
        self.counts[list_id, depth] += 1
        for deeper in range(depth + 1, DEEPEST_STYLE):
            del self.counts[list_id, deeper]
        indent = "  " * min(depth, DEEPEST_STYLE)
        if level is None or value_of(level, "w:numFmt") in ("bullet", "none"):
            return f"{indent}-"
        return f"{indent}{int(value_of(level, 'w:start') or 1) + self.counts[list_id, depth] - 1}."

    def rows_of(self, table: Element) -> Iterator[Row]:
        above: list[str] = []
        for row in children(table, "w:tr"):
            if value_of(row, "w:trPr/w:del"):
                continue
            cells = [""] * min(int(value_of(row, "w:trPr/w:gridBefore") or 0), WIDEST_SPAN)
            texts = [(cell, self.text_of(cell)) for cell in children(row, "w:tc")]
            if any(PAGE_BREAK in text for _, text in texts):
                self.turn_page()
            for cell, text in texts:
                is_merged_with_above = value_of(cell, "w:tcPr/w:vMerge") not in (None, "restart") and len(cells) < len(
                    above
                )
                span = min(int(value_of(cell, "w:tcPr/w:gridSpan") or 1), WIDEST_SPAN)
                cells += [above[len(cells)] if is_merged_with_above else text] * span
            above, self.is_page_empty = cells, False
            yield Row(cells, self.page, is_on(value_of(row, "w:trPr/w:tblHeader")) or self.is_bold(row))
