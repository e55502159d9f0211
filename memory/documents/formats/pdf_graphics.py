"""What a PDF's page draws besides text: the rules that make tables and strike words out, and the shapes behind them."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, PdfPage, raw

Colour = tuple[int, int, int, int]
Point = tuple[float, float]

THICKEST_RULE = 2.5
LARGEST_DOT = 6.5
NEAR = 2.0
# Past this many, a page is a map or a plot.
MAX_SEGMENTS = 20_000
DEEPEST_FORM = 6


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.bottom + self.top) / 2

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def area(self) -> float:
        return (self.right - self.left) * self.height

    def holds(self, other: "Box") -> bool:
        """Whether the middle of the other is inside."""
        return self.left <= other.x <= self.right and self.bottom <= other.y <= self.top

    def overlap(self, other: "Box") -> float:
        """From side to side. It is negative where there is a gap."""
        return min(self.right, other.right) - max(self.left, other.left)

    def __or__(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))


class Rule(NamedTuple):
    at: float
    start: float
    end: float

    def reaches(self, position: float) -> bool:
        return self.start - NEAR <= position <= self.end + NEAR


class Shape(NamedTuple):
    box: Box
    order: int
    colour: Colour | None
    """None for an image or a gradient."""
    is_solid: bool = False
    """A plain rectangle that nothing shows through."""


@dataclass
class Drawing:
    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)
    images: list[Box] = field(default_factory=list)
    dots: list[Box] = field(default_factory=list)
    text_order: dict[int, int] = field(default_factory=dict)
    """When each piece of text is drawn, by its address."""


def outputs(function: Any, *arguments: Any, count: int, kind: Any = ctypes.c_float) -> list[Any]:
    """Call one of PDFium's functions that answer through pointers."""
    values = [kind() for _ in range(count)]
    function(*arguments, *values)
    return [each.value for each in values]


def address_of(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def fill_of(handle: Any) -> Colour:
    red, green, blue, alpha = (ctypes.c_uint(value) for value in (0, 0, 0, 255))
    raw.FPDFPageObj_GetFillColor(handle, red, green, blue, alpha)
    return red.value, green.value, blue.value, alpha.value


def matrix_of(handle: Any) -> PdfMatrix:
    raw.FPDFPageObj_GetMatrix(handle, matrix := raw.FS_MATRIX())
    return PdfMatrix.from_raw(matrix)


def objects_in(handles: list[Any], outer: PdfMatrix, depth: int = 0) -> Iterator[tuple[Any, int, PdfMatrix]]:
    for handle in handles:
        if (kind := raw.FPDFPageObj_GetType(handle)) != raw.FPDF_PAGEOBJ_FORM:
            yield handle, kind, outer
        elif depth < DEEPEST_FORM:
            inner = [raw.FPDFFormObj_GetObject(handle, at) for at in range(raw.FPDFFormObj_CountObjects(handle))]
            yield from objects_in(inner, matrix_of(handle).multiply(outer), depth + 1)


def drawing_of(page: PdfPage, upright: PdfMatrix) -> Drawing:
    drawing = Drawing()
    segments = 0
    handles = [raw.FPDFPage_GetObject(page.raw, at) for at in range(raw.FPDFPage_CountObjects(page.raw))]
    for order, (handle, kind, outer) in enumerate(objects_in(handles, upright)):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            drawing.text_order[address_of(handle)] = order
        elif kind != raw.FPDF_PAGEOBJ_PATH:
            box = Box(*outer.on_rect(*outputs(raw.FPDFPageObj_GetBounds, handle, count=4)))
            drawing.shapes.append(Shape(box, order, None))
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                drawing.images.append(box)
        else:
            segments += raw.FPDFPath_CountSegments(handle)
            if segments <= MAX_SEGMENTS:
                add_path(drawing, handle, matrix_of(handle).multiply(outer), order)
    drawing.across, drawing.down = merged(drawing.across), merged(drawing.down)
    return drawing


def outlines_of(path: Any, matrix: PdfMatrix) -> list[list[Point]]:
    outlines: list[list[Point]] = []
    for at in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        if not outlines or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            outlines.append([])
        outlines[-1].append(matrix.on_point(*outputs(raw.FPDFPathSegment_GetPoint, segment, count=2)))
    return outlines


def add_path(drawing: Drawing, path: Any, matrix: PdfMatrix, order: int) -> None:
    is_filled, is_stroked = outputs(raw.FPDFPath_GetDrawMode, path, count=2, kind=ctypes.c_int)
    outlines = outlines_of(path, matrix)
    for points in outlines:
        whole = box_around(points)
        if all(THICKEST_RULE < side < LARGEST_DOT for side in (whole.height, whole.right - whole.left)):
            drawing.dots.append(whole)
        boxes = [box_around(list(pair)) for pair in pairwise(points)] if is_stroked else []
        if is_filled:
            boxes.append(whole)
            is_solid = len(outlines) == 1 and len(points) <= 5 and not raw.FPDFPageObj_HasTransparency(path)
            if min(whole.height, whole.right - whole.left) > THICKEST_RULE:
                drawing.shapes.append(Shape(whole, order, fill_of(path), is_solid))
        for box in boxes:
            if box.height <= THICKEST_RULE < box.right - box.left:
                drawing.across.append(Rule(round(box.y), box.left, box.right))
            elif box.right - box.left <= THICKEST_RULE < box.height:
                drawing.down.append(Rule(round(box.x), box.bottom, box.top))


def box_around(points: list[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


def merged(rules: list[Rule]) -> list[Rule]:
    """A table's lines are drawn a cell at a time, and some of them twice."""
    snapped: dict[float, float] = {}
    for at in sorted({rule.at for rule in rules}):
        snapped[at] = next((snapped[near] for near in (at - 1, at - 2) if snapped.get(near) == near), at)
    whole: list[Rule] = []
    for rule in sorted(rule._replace(at=snapped[rule.at]) for rule in rules):
        if whole and whole[-1].at == rule.at and whole[-1].reaches(rule.start):
            whole[-1] = whole[-1]._replace(end=max(whole[-1].end, rule.end))
        else:
            whole.append(rule)
    return whole
