"""What pages that list things share: filter forms, paging and downloads."""

import csv
import json
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import HttpResponse

from memory.access import Actor
from memory.console.forms import cleaned
from memory.errors import InvalidInput

PAGE_SIZE = 50
# A spreadsheet runs a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date"})
    default_validators = [MinValueValidator(date(1970, 1, 1)), MaxValueValidator(date(2999, 12, 31))]


class FilterForm(forms.Form):
    page = forms.IntegerField(min_value=1, max_value=100_000, widget=forms.HiddenInput)

    def __init__(self, data: Any, actor: Actor) -> None:
        super().__init__(data, label_suffix="")
        self.actor = actor
        for field in self.fields.values():
            field.required = False

    def chosen(self) -> dict[str, Any]:
        return cleaned(self)

    def start_of(self, day: date | None) -> datetime | None:
        return datetime.combine(day, time.min, self.actor.zone) if day else None

    def end_of(self, day: date | None) -> datetime | None:
        return self.start_of(day + timedelta(days=1)) if day else None

    def window(self) -> slice:
        """The rows of the chosen page, and one more, which tells whether another page follows."""
        start = ((self.chosen()["page"] or 1) - 1) * PAGE_SIZE
        return slice(start, start + PAGE_SIZE + 1)

    def page_context(self, rows: Sequence[Any]) -> dict[str, Any]:
        page = self.chosen()["page"] or 1
        more = page + 1 if len(rows) > PAGE_SIZE else None
        return {"form": self, "rows": rows[:PAGE_SIZE], "previous_page": page - 1, "next_page": more}


def position_in_queue(number: str, total: int) -> int:
    """The index for a number from a URL, which counts from 1. Past its end, a queue starts again."""
    if total and number.isdecimal() and len(number) < 9:
        return (int(number) - 1) % total
    return 0


def download(name: str, file_type: str, columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> HttpResponse:
    if file_type not in ("csv", "json"):
        raise InvalidInput("Export as csv or json.")
    response = HttpResponse(
        content_type="text/csv; charset=utf-8" if file_type == "csv" else "application/json",
        headers={"Content-Disposition": f'attachment; filename="{name}.{file_type}"'},
    )
    if file_type == "json":
        response.write(json.dumps(list(rows), ensure_ascii=False, indent=1))
    else:
        response.write("\ufeff")  # without it Excel does not read UTF-8
        writer = csv.writer(response)
        writer.writerow(columns)
        writer.writerows([cell(row[column]) for column in columns] for row in rows)
    return response


def cell(value: Any) -> str:
    if value is None:
        return ""
    text = " ".join(value) if isinstance(value, list) else str(value)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
