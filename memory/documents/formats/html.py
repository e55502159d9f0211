"""Read HTML as a browser shows it, without struck-out text, hidden text or navigation."""

import re
from collections.abc import Iterator
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from memory.documents.formats.lines import block_of, unwrapped
from memory.documents.structure import Block, Heading, Listing, Parsed, Row, Table, footnote, raised

UNSEEN = "script, style, noscript, template, svg, nav, button, select, iframe, del, s, strike, [hidden]"
UNSEEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through|font-size\s*:\s*0(?![.\d])", re.I)
INLINE = frozenset(
    """-text a abbr b bdi br cite code data em font i img input ins kbd label mark q samp small span strong sub sup time
    tt u var wbr""".split()
)
HEADINGS = {f"h{level}": level for level in range(1, 7)}
DATE_TAGS = "meta[name*=date i], meta[name*=modified i], meta[property$=_time]"
WIDEST_SPAN = 100


def read_html(html: str) -> Parsed:
    page = LexborHTMLParser(html)
    details = [f"Date: {(tag.attributes.get('content') or '')[:10]}" for tag in page.css(DATE_TAGS)]
    title = "".join(tag.text(strip=True) for tag in page.css("head > title")[:1])
    remove_unseen(page)
    inline_footnotes(page)
    blocks = list(blocks_in(page.body)) if page.body else []
    has_title = any(isinstance(block, Heading) and block.level == 1 for block in blocks)
    return Parsed([Heading(title, 0), *blocks] if title and blocks and not has_title else blocks, details=details)


def remove_unseen(page: LexborHTMLParser) -> None:
    unseen = [node for node in page.css("[style]") if UNSEEN_STYLE.search(node.attributes["style"] or "")]
    for selector in unseen_selectors("\n".join(sheet.text() for sheet in page.css("style"))):
        with suppress(SelectolaxError):  # a browser passes over a rule that it cannot read, too
            unseen += page.css(selector)
    for node in [*unseen, *page.css(UNSEEN)]:
        if node.tag in ("td", "th"):  # it keeps its column
            node.attrs["data-unseen"] = "yes"
        elif node.tag not in ("html", "body"):
            node.remove(recursive=False)


def unseen_selectors(sheet: str) -> Iterator[str]:
    """The selectors of style rules that hide text. Rules within `@media` do not always apply, and are skipped."""
    depth, selector = 0, ""
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", sheet):
        if brace == "{" and depth == 0:
            selector = text.rpartition("*/")[2].rpartition(";")[2].strip()
        elif brace == "}" and depth == 1 and not selector.startswith("@") and UNSEEN_STYLE.search(text):
            yield selector
        depth = max(0, depth + (1 if brace == "{" else -1))


def inline_footnotes(page: LexborHTMLParser) -> None:
    notes = {f"#{note.id}": note for note in page.css("li[id]")}
    used = {}
    for link in page.css("sup > a[href^='#'], a[href^='#']:has(> sup)"):
        if note := notes.get(link.attributes["href"] or ""):
            used[note.id] = note
            link.replace_with(footnote(text_of(note).replace("↩\ufe0e", "").replace("↩", "")))
    for note in used.values():
        note.remove(recursive=False)


def text_of(node: LexborNode) -> str:
    """With a line for each block."""
    if node.tag == "-text":
        return re.sub(r"\s+", " ", node.text_content or "")
    if node.tag == "pre":
        return f"\n{node.text()}\n"
    if node.tag == "input":
        return ("☑ " if "checked" in node.attributes else "☐ ") if node.attributes.get("type") == "checkbox" else ""
    text = "".join(map(text_of, node.iter(include_text=True)))
    if node.tag == "a" and (address := node.attributes.get("href") or "").startswith("http") and address not in text:
        return f"{text} ({address})" if text.strip() else ""
    if node.tag == "sup":
        return raised(text)
    if node.tag == "br":
        return "\n"
    return text if node.tag in INLINE or not node.is_element_node else f"\n{text}\n"


def is_bold(nodes: list[LexborNode]) -> bool:
    shown = [node for node in nodes if node.text().strip()]
    return bool(shown) and all(
        node.tag in ("b", "strong") or (node.is_element_node and is_bold(list(node.iter(include_text=True))))
        for node in shown
    )


def blocks_in(parent: LexborNode) -> Iterator[Block]:
    inline: list[LexborNode] = []
    for node in parent.iter(include_text=True):
        if not node.is_comment_node and node.tag in INLINE and not (node.is_element_node and node.css("p, table, li")):
            inline.append(node)
        elif node.is_element_node:
            yield from paragraphs_of(inline)
            yield from blocks_of(node)
            inline = []
    yield from paragraphs_of(inline)


def paragraphs_of(nodes: list[LexborNode]) -> Iterator[Block]:
    texts = unwrapped("".join(map(text_of, nodes)).split("\n"))
    first_line = nodes[: next((position for position, node in enumerate(nodes) if node.tag == "br"), len(nodes))]
    for position, text in enumerate(texts):
        is_title = position == 0 and text == " ".join("".join(map(text_of, first_line)).split()) and is_bold(first_line)
        yield block_of(text, is_bold=is_title)


def blocks_of(node: LexborNode) -> Iterator[Block]:
    if node.tag in HEADINGS:
        if text := " ".join(text_of(node).split()).rstrip("¶# "):
            yield Heading(text, HEADINGS[node.tag])
    elif node.tag in ("ul", "ol"):
        yield Listing(list(items_of(node)))
    elif node.tag == "pre":
        yield Listing(node.text().split("\n"))
    elif node.tag == "dl":
        yield Listing(list(definitions_of(node)))
    elif node.tag == "table" and not is_layout(node):
        yield Table(list(rows_of(node)))
    else:
        yield from blocks_in(node)


def whole_number(text: str | None, default: int = 1) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 7 else default


def items_of(listing: LexborNode) -> Iterator[str]:
    number = whole_number(listing.attributes.get("start"))
    for item in listing.iter():
        if item.tag in ("ul", "ol"):  # as editors write a nested list
            yield from (f"  {line}" for line in items_of(item))
            continue
        own = ""
        nested = list[str]()
        for node in item.iter(include_text=True):
            if node.tag in ("ul", "ol"):
                nested += items_of(node)
            else:
                own += text_of(node)
        if text := " ".join(own.split()):
            yield f"{number}. {text}" if listing.tag == "ol" else f"- {text}"
        yield from (f"  {line}" for line in nested)
        number += 1


def definitions_of(listing: LexborNode) -> Iterator[str]:
    term = ""
    for node in listing.css("dt, dd"):
        text = " ".join(text_of(node).split())
        if node.tag == "dt":
            term = f"{text.rstrip(':')}: "
        else:
            yield f"- {term}{text}"


def is_layout(table: LexborNode) -> bool:
    """Emails and old pages set out their text in tables."""
    return table.attributes.get("role") == "presentation" or bool(table.css("td table, td h1, td h2, td h3"))


def rows_of(table: LexborNode) -> Iterator[Row]:
    yield from (Row([text_of(caption)], is_header=True) for caption in table.css("caption"))
    above: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(table.css("tr")):
        cells = {position: text for position, (text, end) in above.items() if number < end}
        nodes = [cell for cell in row.iter() if cell.tag in ("td", "th")]
        position = 0
        for cell in nodes:
            text = "" if "data-unseen" in cell.attributes else text_of(cell)
            for _ in range(min(whole_number(cell.attributes.get("colspan")), WIDEST_SPAN)):
                while position in cells:
                    position += 1
                cells[position] = text
                above[position] = text, number + whole_number(cell.attributes.get("rowspan"))
        filled = [cell for cell in nodes if cell.text().strip()]
        is_header = all(cell.tag == "th" or is_bold([cell]) for cell in filled)
        is_in_head = row.parent is not None and row.parent.tag == "thead"
        yield Row([cells.get(at, "") for at in range(max(cells, default=-1) + 1)], is_header=is_header or is_in_head)
