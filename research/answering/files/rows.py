"""Read a table's row: the cells that a question names pick it out, and another is the answer."""

from collections.abc import Mapping
from dataclasses import dataclass

from memory.documents.tables import FIRST_ROW, cells_in, is_row
from research.answering.files.coverage import Question, Word, likeness, terms_in

MIN_KEY_SHARE = 0.5
KIND_WEIGHT = 0.5
MIN_LEAD = 0.1
UNCOVERED, MAX_OF_IT = 0.3, 0.75


@dataclass(frozen=True)
class Cell:
    name: str
    value: str
    named: float
    """How much of its value the question holds."""


@dataclass(frozen=True)
class TableRow:
    line: str
    cells: list[Cell]

    @property
    def keys(self) -> list[Cell]:
        """Part of a name will do, but not part of an amount."""
        return [cell for cell in self.cells if cell.named >= (1 if cell.value[0].isdigit() else MIN_KEY_SHARE)]

    @property
    def shown(self) -> str:
        return self.line[2:-2].replace(" | ", "; ")


def rows_in(text: str, question: Question) -> list[TableRow]:
    rows, lines = [], text.split("\n")
    for above, line in zip(["", *lines], lines, strict=False):
        if is_row(line):
            pairs = cells_in(line)
            if above.startswith(FIRST_ROW):  # it is taken for a header only where the question names one of its cells
                names = [
                    name if terms_in(name) & question.terms else "" for name in above[len(FIRST_ROW) :].split(" | ")
                ]
                pairs = [
                    (name, value) for name, (_, value) in zip(["", *names[1:], *[""] * len(pairs)], pairs, strict=False)
                ]
            rows.append(
                TableRow(line, [Cell(name, value, share_named(value, question)) for name, value in pairs if value])
            )
    return rows


def share_named(text: str, question: Question) -> float:
    terms = terms_in(text)
    return len(terms & terms_in(question.text)) / len(terms) if terms & question.terms else 0


def asked_cell(row: TableRow, question: Question) -> Cell | None:
    """The cell that the question is after, where one stands out."""
    spent = terms_in(" ".join(f"{cell.name} {cell.value}" for cell in row.keys))
    rest = " ".join(word for word in question.text.split() if not (its := terms_in(word)) or its - spent)
    scores = {
        cell: share_named(cell.name, question)
        + KIND_WEIGHT * question.fit_of_kind(cell.value)
        + likeness(rest, cell.name)
        for cell in row.cells
        if cell.name and cell not in row.keys
    }
    ranked = sorted(scores, key=lambda cell: -scores[cell])
    if not ranked or (ranked[1:] and scores[ranked[0]] - scores[ranked[1]] < MIN_LEAD):
        return None
    return ranked[0]


def lacks_column(row: TableRow, cell: Cell | None, credits: Mapping[Word, float], question: Question) -> bool:
    """A word that nothing in the row covers may name a column which the table does not have."""
    is_covered = min(credits.values()) >= UNCOVERED or (cell and question.share(credits) >= MAX_OF_IT)
    if is_covered or not any(each.name for each in row.cells):
        return False
    if question.kinds:
        return not (cell and (share_named(cell.name, question) or question.fit_of_kind(cell.value)))
    return not any(share_named(each.name, question) for each in row.cells if cell in (each, None))
