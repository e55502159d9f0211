"""Files of text: Markdown, HTML, CSV, and plain text."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from memory.documents.errors import MAX_CHARACTERS, require_within_limit
from memory.documents.formats import HTML, MARKDOWN, SEPARATED
from memory.documents.formats.html import read_html
from memory.documents.formats.lines import with_plain_titles
from memory.documents.structure import Block, Heading, Parsed, Row, Table
from memory.text.decoding import text_from

NOT_SHOWN = re.compile(r"\x1b\[[\d;]*[A-Za-z]|[\x00\x1a\ufeff]")  # a terminal's colours, and padding
DELIMITERS = ",;\t|"
FENCE = re.compile(r"\A\s*```\w*\n|^```\s*\Z", re.MULTILINE)  # as a table copied from a chat has
FRONT_MATTER = re.compile(r"\A\n*(---|\+\+\+)\n(?=[\w-]+ ?[:=])(.*?)\n\1(?:\n|\Z)", re.DOTALL)
SETTING = re.compile(r"""^([\w-]+) ?[:=] *["']?(.*?)["']?$""", re.MULTILINE)
# In plain text a star or a bracket is only itself. Headings, lists and tables are typed as in Markdown.
NOT_IN_PLAIN_TEXT = "backticks code emphasis entity escape html_block html_inline image link reference".split()


def read_text(content: bytes, suffix: str) -> Parsed:
    text = re.sub(r"\r\r\n|\r\n?", "\n", NOT_SHOWN.sub("", text_from(content)))
    require_within_limit(characters=len(text))
    if suffix in SEPARATED:
        return read_csv(FENCE.sub("", text))
    if suffix in HTML:
        return read_html(text)
    return read_markdown(text) if suffix in MARKDOWN else read_plain(text)


def markdown() -> MarkdownIt:
    return MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])


def evenly_spaced(text: str) -> str:
    """Text that was pasted from a page has no-break spaces, and Markdown sees no marker before one."""
    return "\n".join(line.rstrip() for line in text.replace("\xa0", " ").split("\n"))


def read_markdown(text: str) -> Parsed:
    text = evenly_spaced(text)
    settings = dict(SETTING.findall(front[2])) if (front := FRONT_MATTER.match(text)) else {}
    blocks = read_html(markdown().use(footnote_plugin).render(text[front.end() if front else 0 :])).blocks
    details = [f"{re.sub('[-_]', ' ', name)}: {value}" for name, value in settings.items()]
    return Parsed([Heading(settings["title"], 0), *blocks] if settings.get("title") else blocks, details=details)


def read_plain(text: str) -> Parsed:
    """A form feed starts a page."""
    parser = markdown().disable(NOT_IN_PLAIN_TEXT)
    pages = text.split("\f")
    blocks = list[Block]()
    for number, page in enumerate(pages, 1):
        blocks += [on_page(block, number) for block in read_html(parser.render(evenly_spaced(page))).blocks]
    return Parsed(with_plain_titles(blocks), len(pages))


def on_page(block: Block, page: int) -> Block:
    if isinstance(block, Table):
        return Table([replace(row, page=page) for row in block.rows])
    return replace(block, page=page)


def read_csv(text: str) -> Parsed:
    csv.field_size_limit(MAX_CHARACTERS)
    if hint := re.match(r'"?sep=(.)"?\n', text):  # as Excel writes it
        text = text[hint.end() :]
        delimiter = hint[1]
    else:
        delimiter = max(DELIMITERS, key=lambda each: regularity(text, each))
    return Parsed([Table([Row(cells) for cells in rows_of(text, delimiter)])])


def rows_of(text: str, delimiter: str, most: int | None = None) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), most))


def regularity(text: str, delimiter: str) -> tuple[int, int]:
    """How many rows a delimiter cuts into the same number of cells, and that number. `csv.Sniffer` trips on titles."""
    widths = Counter(len(row) for row in rows_of(text, delimiter, 200) if len(row) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))
