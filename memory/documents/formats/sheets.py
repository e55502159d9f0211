"""Excel workbooks: each sheet is a page and a heading, and each cell reads as Excel shows it."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.styles.numbers import FORMAT_DATE_XLSX14, FORMAT_DATE_XLSX22, FORMAT_GENERAL
from xlfmt import format_value

from memory.documents.structure import Block, Heading, Parsed, Row, Table

# Excel shows these two in the order of the reader's own country.
LOCAL_DATES = {FORMAT_DATE_XLSX14: "yyyy-mm-dd", FORMAT_DATE_XLSX22: "yyyy-mm-dd hh:mm"}
UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
EMPTY_RESULT = re.compile(rb't="str"><f[^<]*</f>(?:<v ?/>|<v></v>)</c>')


def read(content: bytes) -> Parsed:
    warnings.simplefilter("ignore")  # about the styles and extensions that it passes over
    workbook = openpyxl.load_workbook(io.BytesIO(content), data_only=True, rich_text=True, keep_links=False)
    blocks: list[Block] = []
    notices = []
    for page, sheet in enumerate(workbook.worksheets, 1):
        if sheet.sheet_state != "visible":
            notices.append(f"Sheet {page} is hidden, and was left out.")
            continue
        rows, has_hidden = rows_of(sheet, page)
        if rows:
            blocks += [Heading(sheet.title, 1, page), Table(rows)]
        if has_hidden:
            notices.append(f"The hidden rows or columns of sheet {page} were left out.")
    if has_uncalculated_formulas(content):
        notices.append("Some formulas have no saved result. Open the file in Excel, save it, and add it again.")
    return Parsed(blocks, len(workbook.worksheets), saved_at=workbook.properties.modified, notices=notices)


def has_uncalculated_formulas(content: bytes) -> bool:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
        return any(len(UNCALCULATED.findall(xml)) > len(EMPTY_RESULT.findall(xml)) for xml in sheets)


def rows_of(sheet: Any, page: int) -> tuple[list[Row], bool]:
    """The sheet's rows, and whether hidden cells were left out.

    Rows that a filter or a collapsed group hides are read.
    """
    is_filtered = any(each.autoFilter and each.autoFilter.filterColumn for each in sheet.tables.values())
    is_filtered = is_filtered or bool(sheet.auto_filter.filterColumn)
    hidden_rows = {
        at for at, row in sheet.row_dimensions.items() if row.hidden and not (row.outlineLevel or is_filtered)
    }
    hidden_columns = {
        at
        for column in sheet.column_dimensions.values()
        if column.hidden and not column.outlineLevel
        for at in range(column.min, column.max + 1)
    }
    texts: dict[int, dict[int, str]] = defaultdict(dict)
    plain_rows = set()
    has_hidden = False
    # openpyxl has no public way to list only the filled cells. `iter_rows` makes every empty one up to the furthest.
    for (row, column), cell in sheet._cells.items():
        if text := displayed_text(cell):
            if row in hidden_rows or column in hidden_columns:
                has_hidden = True
                continue
            texts[row][column] = text
            if row not in plain_rows and not cell.font.b:
                plain_rows.add(row)
    for merged in sheet.merged_cells.ranges:
        if text := texts.get(merged.min_row, {}).get(merged.min_col, ""):
            for row, column in merged.cells:
                if row in texts:
                    texts[row][column] = text
    columns = sorted({column for cells in texts.values() for column in cells})
    rows: list[Row] = []
    for number, cells in sorted(texts.items()):
        if rows and number - 1 not in texts and number - 1 not in hidden_rows:
            rows.append(Row([], page))  # a gap
        rows.append(Row([cells.get(column, "") for column in columns], page, number not in plain_rows))
    return rows, has_hidden


def displayed_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, CellRichText):
        return "".join(str(part) for part in value if not (isinstance(part, TextBlock) and part.font.strike))
    if value is None or cell.font.strike:
        return ""
    if isinstance(value, timedelta):
        value /= timedelta(days=1)
    is_long_number = isinstance(value, int) and cell.number_format == FORMAT_GENERAL  # not 1.23457E+11
    if is_long_number or not isinstance(value, int | float | datetime | date | time):
        return str(value).strip()
    return str(format_value(value, LOCAL_DATES.get(cell.number_format, cell.number_format))).strip()
