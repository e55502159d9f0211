"""Find the tables of a PDF: by their rules where they have a grid, and otherwise by the gaps between columns."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import or_

from memory.documents.formats.pdf_graphics import Box, Drawing, Rule
from memory.documents.formats.pdf_words import Span
from memory.documents.structure import Row, Table

MAX_RULES = 400
PROSE_WORDS = 5
MAX_WRAPPED_LINES = 6


@dataclass(eq=False)
class Line:
    """Spans side by side. In a table it is a row, with the further lines of its cells."""

    spans: list[Span]
    page: int

    @property
    def box(self) -> Box:
        return reduce(or_, (span.box for span in self.spans))

    @property
    def size(self) -> float:
        return max(span.size for span in self.spans)

    @property
    def is_bold(self) -> bool:
        return all(span.is_bold for span in self.spans)

    @property
    def text(self) -> str:
        return " ".join(span.text for span in self.spans)

    @property
    def cells(self) -> "list[Line]":
        cells: list[Line] = []
        for span in sorted(self.spans, key=lambda span: span.box.left):
            if cells and cells[-1].box.overlap(span.box) > 0:
                cells[-1].spans = sorted([*cells[-1].spans, span], key=lambda span: -span.baseline)
            else:
                cells.append(Line([span], self.page))
        return cells


@dataclass
class Grid:
    across: list[Rule]
    down: list[Rule]

    @property
    def box(self) -> Box:
        xs = [*(rule.at for rule in self.down), *(end for rule in self.across for end in rule[1:])]
        ys = [*(rule.at for rule in self.across), *(end for rule in self.down for end in rule[1:])]
        return Box(min(xs), min(ys), max(xs), max(ys))


def grids_of(drawing: Drawing) -> list[Grid]:
    """Each set of rules that cross each other."""
    grids: list[Grid] = []
    if max(len(drawing.across), len(drawing.down)) > MAX_RULES:
        return grids
    for rule in drawing.down:
        crossing = {each for each in drawing.across if each.reaches(rule.at) and rule.reaches(each.at)}
        met = [grid for grid in grids if crossing.intersection(grid.across)]
        across = crossing.union(*(grid.across for grid in met))
        down = [each for grid in met for each in grid.down]
        grids = [*(grid for grid in grids if grid not in met), Grid(sorted(across), sorted([*down, rule]))]
    return [grid for grid in grids if len(grid.across) > 1 and len({rule.at for rule in grid.down}) > 2]


def ruled_table(grid: Grid, spans: list[Span], page: int) -> Table:
    """A span belongs to every cell between the nearest rules around it, which is how a merged cell shows."""
    box = grid.box
    xs = [box.left, *sorted({rule.at for rule in grid.down if box.left + 3 < rule.at < box.right - 3}), box.right]
    ys = [box.bottom, *sorted({rule.at for rule in grid.across if box.bottom + 3 < rule.at < box.top - 3}), box.top]
    bands: dict[int, dict[int, list[Span]]] = defaultdict(lambda: defaultdict(list))
    for span in spans:
        left, right = between(grid.down, span.box.x, span.box.y, xs)
        bottom, top = between(grid.across, span.box.y, span.box.x, ys)
        for band in range(bottom, top):
            for column in range(left, right):
                bands[band][column].append(span)
    rows = []
    for _, cells in sorted(bands.items(), reverse=True):
        for own in unruled_rows(cells):
            texts = [" ".join(span.text for span in own.get(column, [])) for column in range(len(xs) - 1)]
            rows.append(Row(texts, page, all(span.is_bold for spans in own.values() for span in spans)))
    return Table(rows)


def between(rules: list[Rule], position: float, crossing: float, edges: list[float]) -> tuple[int, int]:
    drawn = {rule.at for rule in rules if rule.reaches(crossing)}
    walls = [at for at, edge in enumerate(edges) if edge in drawn or at in (0, len(edges) - 1)]
    after = min(max(bisect([edges[at] for at in walls], position), 1), len(walls) - 1)
    return walls[after - 1], walls[after]


def unruled_rows(cells: dict[int, list[Span]]) -> list[dict[int, list[Span]]]:
    """Where only the columns are ruled, several rows share a band, whose lines start anew in every column."""
    lines = [sorted({round(span.baseline) for span in spans}, reverse=True) for spans in cells.values()]
    is_running = any(span.text[0].islower() for span in cells[min(cells)])
    if len(lines[0]) < 2 or len({id(spans[0]) for spans in cells.values()}) < 2 or is_running:
        return [cells]
    if any(each != lines[0] for each in lines):
        return [cells]
    return [
        {column: [span for span in spans if round(span.baseline) == baseline] for column, spans in cells.items()}
        for baseline in lines[0]
    ]


def lines_of(spans: list[Span], page: int) -> list[Line]:
    lines: list[Line] = []
    for span in spans:
        last = lines[-1].spans[-1] if lines else None
        if last and abs(last.baseline - span.baseline) < 0.4 * span.size and span.box.left > last.box.x:
            lines[-1].spans.append(span)
        else:
            lines.append(Line([span], page))
    return with_wrapped_cells(lines)


def with_wrapped_cells(lines: list[Line]) -> list[Line]:
    """A row is drawn a cell at a time: down through the lines of one, and then up and right to the next."""
    rows: list[Line] = []
    for line in lines:
        first = line.spans[0]
        last = rows[-1].spans[-1] if rows else None
        rise = first.baseline - last.baseline if last else 0
        if last and first.box.left > last.box.right and -first.size < rise < MAX_WRAPPED_LINES * first.size:
            row = rows.pop()
            while rows and len(rows[-1].spans) == 1 and is_beside(rows[-1].spans[0], first):
                row.spans[:0] = rows.pop().spans
            rows.append(Line([*row.spans, *line.spans], line.page))
        elif last and len(rows[-1].spans) > 1 and wraps(rows[-1], line):
            rows[-1].spans += line.spans
        else:
            rows.append(line)
    return rows


def is_beside(earlier: Span, span: Span) -> bool:
    return (
        earlier.box.right < span.box.left and -0.9 < (span.baseline - earlier.baseline) / span.size < MAX_WRAPPED_LINES
    )


def wraps(row: Line, line: Line) -> bool:
    first = line.spans[0]
    is_close = 0 < row.spans[-1].baseline - first.baseline < 1.7 * first.size
    return is_close and first.box.left > row.spans[0].box.right and (len(line.spans) == 1 or first.text[0].islower())


def columns_of(rows: list[list[Line]]) -> list[Box]:
    widest = max(map(len, rows))
    full = (cells for cells in rows if len(cells) == widest)
    return [reduce(or_, (cell.box for cell in column)) for column in zip(*full, strict=True)]


def is_prose(rows: list[list[Line]]) -> bool:
    """Columns of running text, which some programs draw a line at a time across the page."""
    columns = zip(*rows, strict=False)
    return all(sum(len(cell.text.split()) for cell in column) >= PROSE_WORDS * len(column) for column in columns)


def aligned_rows(lines: list[Line]) -> Iterator[Row]:
    """Each cell goes under the column that it lines up with. Another table may start on a new page."""
    rows = [line.cells for line in lines]
    columns = columns_of(rows)
    for (before, line), cells in zip(pairwise([lines[0], *lines]), rows, strict=True):
        if line.page != before.page:
            yield Row([], line.page)
        texts = [""] * len(columns)
        for position, cell in enumerate(cells):
            if len(cells) < len(columns):
                position = max(range(len(columns)), key=lambda at: columns[at].overlap(cell.box))
            texts[position] = f"{texts[position]} {cell.text}"
        yield Row([line.text] * len(columns) if len(cells) == 1 else texts, line.page, line.is_bold)
