"""Write each row of a table as a line that stands alone: `| Plan: Pro | Price: $29 |`.

A column is named only where a row is surely a header. Where the first row may be one, it is shown above each row.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise, zip_longest

from memory.documents.errors import require_within_limit
from memory.documents.structure import Row

FIRST_ROW = "First row of the table: "
SAMPLED_ROWS = 50
LONGEST_TITLE = 100
LONGEST_PREAMBLE = 12
CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹]|[A-Z]{3})"
DIGITS = r"\d[\d\s.,']{0,30}"
UNIT = re.compile(r"[(\[]?(?:[$€£¥₹%]|[A-Z]{3}|[a-z]{1,2}|days|hours|min)[)\]]?")
SHAPES = {
    name: re.compile(pattern)
    for name, pattern in {
        "year": r"(?:19|20)\d\d",
        "date": r"\d{1,4}[-./]\d{1,2}[-./]\d{1,4}.{0,16}|(?:\d\d? [A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?,?) \d{4}",
        "number": rf"[-+(]?{DIGITS}\)?",
        "money": rf"[-(]?{CURRENCY} ?[-(]?{DIGITS}[kKmM)]?|-?{DIGITS}{CURRENCY}",
        "share": rf"[-+]?{DIGITS}%",
        "measure": r"\d[\d.,:]{0,12} ?[^\W\d]{1,12}(?: [^\W\d]{1,12})?",
        "flag": r"(?i:yes|no|true|false|y|n)|[✓✔✗✘✅❌]",
        "address": r"[^\s@]{1,64}@\S+|https?://\S+",
        "code": r"[A-Z]{1,6}[-_]?\d{2,}[\w-]*|[A-Z]{1,6}-\d[\w-]*",
    }.items()
}
# Words that name a column far more often than they fill one.
COLUMN_WORDS = frozenset(
    """account action address amount answer approver area budget category city client code comment company contact cost
    count country currency customer date day deadline definition department description detail due email employee fee
    field id item key kind label level licence license limit location meaning metric model month name note number
    office option owner period person phone plan price priority product project qty quantity quarter question rate
    region role seat service setting severity site size sku status step supplier system task team term tier time title
    topic total type unit user value vendor version week what when where who year""".split()
)


class Role(Enum):
    HEADER = auto()
    UNSURE = auto()
    DATA = auto()


@dataclass(frozen=True)
class Line:
    titles: tuple[str, ...]
    """The table's title, and the label of the row's group. Either may be empty."""
    text: str
    page: int
    is_row: bool = True


@dataclass
class Part:
    """The rows under one header. A sheet may hold several."""

    role: Role
    header: list[Row]
    title: str
    page: int
    body: list[tuple[str, Row]] = field(default_factory=list)
    """Each with the label of its group."""
    notes: list[Row] = field(default_factory=list)


def row_text(cells: Sequence[str], names: Sequence[str] = ()) -> str:
    """With no names, an empty cell is kept."""
    pairs = zip_longest(names, cells, fillvalue="")
    shown = [f"{name}: {cell}" if name else cell for name, cell in pairs if cell or not names]
    return f"| {' | '.join(cell.replace('|', '¦') for cell in shown).rstrip('| ')} |"


def is_row(line: str) -> bool:
    return line.startswith("| ") and line.endswith(" |")


def without_rows(text: str) -> str:
    """The words around a table that was pasted into a message."""
    return "\n".join(line for line in text.split("\n") if not (is_row(line) or line.startswith(FIRST_ROW)))


def cells_in(line: str) -> list[tuple[str, str]]:
    """The name and value of each cell in a row's text."""
    parts = (cell.partition(": ") for cell in line[2:-2].split(" | "))
    return [(name, value) if value else ("", name) for name, _, value in parts]


def table_lines(rows: Sequence[Row]) -> Iterator[Line]:
    for part in parts_of(rows):
        names = names_of(part.header) if part.role == Role.HEADER else []
        first = f"{FIRST_ROW}{' | '.join(part.header[0].cells)}\n" if part.role == Role.UNSURE else ""
        used = {position for _, row in part.body for position, cell in enumerate(row.cells) if cell}
        if not part.body or any(name and position not in used for position, name in enumerate(names)):
            text = ", ".join(filter(None, names or [part.title]))  # nothing below carries these words
            if text:
                yield Line((part.title,), text, part.page, is_row=False)
        for label, row in part.body:
            above = first if first and row is not part.header[0] else ""
            yield Line((part.title, label), above + row_text(row.cells, names), row.page)
        yield from (Line((part.title,), text_of(row), row.page, is_row=False) for row in part.notes)


def text_of(note: Row) -> str:
    return " ".join(dict.fromkeys(filter(None, note.cells)))


def parts_of(rows: Sequence[Row]) -> list[Part]:
    """Split rows into parts, one for each header. A run of rows with no header continues the part before it."""
    runs = [without_preamble(*run) for run in runs_of(tidied(rows))]
    parts: list[Part] = []
    label = ""
    for number, (notes, body) in enumerate(runs):
        # A gap or a label may part a header from its rows.
        may_be_apart = (number == 0 and len(body) == 1) or all(row.is_header for row in body)
        sample = body + [row for _, later in runs[number + 1 : number + 4] if may_be_apart for row in later]
        role = role_of(sample, is_first=number == 0) if body else Role.DATA
        header = [row.cells for row in parts[-1].header] if parts and parts[-1].role == Role.HEADER else []
        is_new = not parts or (role == Role.HEADER and body[0].cells not in header)
        body = body if is_new else [row for row in body if row.cells not in header]  # repeated, as on each page
        position = -1 if parts else 0
        has_caption = body and notes and len(text := text_of(notes[position])) <= LONGEST_TITLE and text[-1] != "."
        caption = text_of(notes.pop(position)) if has_caption else ""
        if is_new:
            depth = header_depth(sample) if role == Role.HEADER else int(role == Role.UNSURE)
            parts.append(Part(role, body[:depth], caption, (body or notes)[0].page))
            header = [row.cells for row in body[:depth]] if role == Role.HEADER else []
            body = [row for row in body if row.cells not in header]
        label = "" if is_new else caption or label
        parts[-1].body += [(label, row) for row in body]
        parts[-1].notes += notes
    return parts


def tidied(rows: Sequence[Row]) -> list[Row]:
    """Even widths and spaces, and no empty column."""
    used = sorted({position for row in rows for position, cell in enumerate(row.cells) if cell.strip()})
    require_within_limit(cells=len(rows) * len(used))
    return [
        Row([" ".join(row.cells[at].split()) if at < len(row.cells) else "" for at in used], row.page, row.is_header)
        for row in rows
    ]


def runs_of(rows: list[Row]) -> Iterator[tuple[list[Row], list[Row]]]:
    """Each unbroken run of rows, after the titles, labels and notes that stand above it."""
    notes: list[Row] = []
    body: list[Row] = []
    for row in rows:
        values = list(filter(None, row.cells))
        # Within a run, a row with one cell is a label only if it is merged across the table or set in bold.
        is_alone = len(set(values)) == 1 < len(row.cells)
        is_note = is_alone and (len(values) == len(row.cells) or (len(values) == 1 and row.is_header) or not body)
        if body and (is_note or not values):
            yield notes, body
            notes, body = [], []
        if values:
            (notes if is_note else body).append(row)
    if notes or body:
        yield notes, body


def without_preamble(notes: list[Row], body: list[Row]) -> tuple[list[Row], list[Row]]:
    """Rows such as "Exported, 3 March" may stand above a wider header."""
    count = next((position for position, row in enumerate(body[:LONGEST_PREAMBLE]) if any(row.cells[2:])), 0)
    if count and not body[0].is_header and role_of(body[count : count + SAMPLED_ROWS], is_first=True) == Role.HEADER:
        return [*notes, *body[:count]], body[count:]
    return notes, body


def shape_of(cell: str) -> str:
    return next((name for name, pattern in SHAPES.items() if pattern.fullmatch(cell)), "text")


def names_a_column(cell: str) -> bool:
    words = re.findall(r"[a-z]+", cell.lower())
    return len(words) <= 4 and any(word in COLUMN_WORDS or word.removesuffix("s") in COLUMN_WORDS for word in words)


def role_of(rows: list[Row], *, is_first: bool = False) -> Role:
    """Whether the first row is a header: because the file marks it so, or because it differs from the rows below."""
    first = rows[0].cells
    below = [row for row in rows[1 : SAMPLED_ROWS + 1] if row.cells != first]
    if not below:
        return Role.DATA
    alike = 0
    unlike = 0
    numbers = []
    for cell, column in zip(first, zip(*(row.cells for row in below), strict=True), strict=True):
        if not (cell and (shapes := Counter(shape_of(each) for each in column if each))):
            continue
        own = shape_of(cell)
        (usual, count) = shapes.most_common(1)[0]
        if own == usual == "number" and cell.isdecimal():
            numbers.append(int(cell))
        if (own != "text" and (own == usual or shapes[own] * 4 > shapes.total())) or cell in column:
            alike += 1
        if usual != "text" and own not in shapes and count * 4 >= shapes.total() * 3:
            unlike += 1
    if rows[0].is_header and not all(row.is_header for row in below) and (is_first or not alike):  # or a subtotal
        return Role.HEADER
    named = [names_a_column(cell) for cell in first if cell]
    is_named = sum(named) * 2 > len(named) or not first[0]
    if alike == len(numbers) == len(first) - 1 > 1 and all(a < b for a, b in pairwise(numbers)):  # 10, 50, 100
        return Role.HEADER if not first[0] or named[0] else Role.UNSURE
    if alike and alike >= unlike:
        return Role.DATA
    if len(first) == 2:  # as often a name and a value on each row
        if named[-1] and (unlike or is_named):
            return Role.HEADER
        return Role.UNSURE if unlike else Role.DATA
    return Role.HEADER if unlike or is_named or (is_first and header_depth(rows) == 2) else Role.UNSURE


def header_depth(rows: list[Row]) -> int:
    """A second row may give units, or tell apart the columns under a cell that spans several."""
    if len(rows) < 3:
        return 1
    top, under, body = (row.cells for row in rows[:3])
    given = [(cell, below) for cell, below in zip(under, body, strict=True) if cell]
    if all(UNIT.fullmatch(cell) and shape_of(below) == "number" for cell, below in given):
        return 2
    spans = pairwise(zip(filled_across(top), under, strict=True))
    is_split = any(a and a == b and c != d for (a, c), (b, d) in spans)
    is_heading = rows[1].is_header or (under[0] == top[0] and all(top)) or role_of(rows[1:]) == Role.HEADER
    return 2 if is_split and is_heading else 1


def filled_across(cells: list[str]) -> list[str]:
    """A CSV keeps a merged cell's text in its first column only."""
    last = ""
    filled = []
    for cell in cells:
        last = cell or last
        filled.append(last)
    return filled


def names_of(header: list[Row]) -> list[str]:
    columns = zip(*(filled_across(row.cells) for row in header[:-1]), header[-1].cells, strict=True)
    return [" ".join(dict.fromkeys(filter(None, cells))).replace(": ", " ").rstrip(":") for cells in columns]
