"""Handling a posted form. The console's script posts it without leaving the page, so an error loses nothing typed."""

import json
from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict

from memory.errors import Busy, InvalidInput, LoreError, NotAllowed, NotFound

SEEN = "seen"
"""The hidden field that holds a `snapshot`."""


class NeedsConfirmation(LoreError):
    """Its message is a question. The script puts it to the person, and posts the form again if they agree."""


STATUSES = {NotFound: 404, NotAllowed: 403, NeedsConfirmation: 409, Busy: 503}


def confirm(request: HttpRequest, question: str) -> None:
    """Ask the person to confirm a write that cannot be undone. The question should say what will be lost."""
    if "confirmed" not in request.POST:
        raise NeedsConfirmation(question)


def respond_to(
    request: HttpRequest, view: Callable[[], HttpResponse], refusal_page: Callable[[LoreError, int], HttpResponse]
) -> HttpResponse:
    """The script gets a refusal, a question or the address to go to as JSON. Anyone else gets pages."""
    is_script = "X-Lore-Form" in request.headers
    try:
        response = view()
    except LoreError as error:
        status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 400)
        if is_script:
            response = JsonResponse({"question" if status == 409 else "problem": str(error)}, status=status)
        else:
            response = refusal_page(error, status)
        if isinstance(error, Busy):
            response["Retry-After"] = error.seconds
    if is_script and "Location" in response:
        return JsonResponse({"go": response["Location"]})
    return response


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise InvalidInput(f"{form[name].label}: {errors[0]}" if name in form.fields else str(errors[0]))
    return form.cleaned_data


def snapshot(form: forms.BaseForm) -> str:
    """The values that an unbound form shows, by which `merged` tells what the person changed."""
    return json.dumps({field.name: as_posted(field.value(), field.field) for field in form})


def merged(form: forms.BaseForm, posted: QueryDict) -> dict[str, Any]:
    """The person's own changes, laid over what is stored now: someone else may have saved since the page opened.

    `form` is unbound and shows what is stored now. The result is data to bind.
    """
    try:
        seen = dict(json.loads(posted.get(SEEN, "{}")))
    except (ValueError, TypeError, RecursionError):
        raise InvalidInput("This form is damaged. Reload the page.") from None
    data = {}
    for name, field in form.fields.items():
        now = as_posted(form[name].value(), field)
        typed = as_posted(field.widget.value_from_datadict(posted, {}, name), field)
        was = as_posted(seen.get(name, now), field)
        if isinstance(typed, list):
            removed = set(was) - set(typed)
            added = set(typed) - set(was)
            data[name] = sorted((set(now) - removed) | added)
        else:
            data[name] = now if typed == was else typed
    return data


def as_posted(value: Any, field: forms.Field) -> Any:
    """A value as it would come back from a browser."""
    if isinstance(field, forms.BooleanField):
        return bool(value)
    if isinstance(field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField):
        return sorted(map(str, value)) if isinstance(value, list | tuple) else []
    return "" if value is None else str(value).replace("\r\n", "\n")
