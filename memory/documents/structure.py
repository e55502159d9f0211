"""What every format is read into: headings, paragraphs, lists and tables, in reading order."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

# The level of a line that only looks like a heading. It ranks below every true one.
MINOR_HEADING = 10


@dataclass
class Heading:
    text: str
    level: int
    """A lower level is further out. A title's is 0."""
    page: int = 1
    kind: Literal["heading"] = "heading"


@dataclass
class Paragraph:
    text: str
    page: int = 1
    kind: Literal["paragraph"] = "paragraph"


@dataclass
class Listing:
    """Lines that are read together: the items of a list, with their markers and indentation, or code."""

    items: list[str]
    page: int = 1
    kind: Literal["list"] = "list"


@dataclass
class Row:
    cells: list[str]
    """One for each column. A merged cell's text is in every column that it covers."""
    page: int = 1
    is_header: bool = False
    """The file marks it as one, or sets all of it in bold."""


@dataclass
class Table:
    rows: list[Row]
    """An empty row is a gap, after which another table may start."""
    kind: Literal["table"] = "table"


@dataclass
class Picture:
    """An image or a scanned page."""

    data_url: str
    """Empty where it was not drawn."""
    page: int = 1
    kind: Literal["picture"] = "picture"


Block = Heading | Paragraph | Listing | Table | Picture


@dataclass
class Parsed:
    blocks: list[Block]
    pages: int = 1
    details: list[str] = field(default_factory=list)
    """What the file says of itself outside its text: front matter, page headers and footers."""
    saved_at: datetime | None = None
    """From the file's properties."""
    notices: list[str] = field(default_factory=list)
    """What was left out, as whole sentences."""


def footnote(text: str) -> str:
    """A footnote is inserted where it is referred to, so that it stays with the passage that it qualifies."""
    return f" [Footnote: {' '.join(text.split())}]" if text.strip() else ""


def raised(text: str) -> str:
    """Superscript text. Digits get a "^", so that they do not run into the number before them."""
    return f"^{text}" if text.strip().isdigit() else text
