"""A form for one row, with Save, Delete and, where it makes sense, a live test of what has been typed."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from memory.access import Actor
from memory.console.forms import cleaned, confirm, merged, snapshot
from memory.console.pages import Page
from memory.errors import InvalidInput
from memory.models import Channel
from memory.models.documents import LIBRARY


def several(
    label: str, choices: Iterable[tuple[Any, Any]], coerce: Callable[[str], Any] = int, hint: str = ""
) -> forms.Field:
    return forms.TypedMultipleChoiceField(
        label=label,
        choices=list(choices),
        coerce=coerce,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=hint,
    )


def channel_field(actor: Actor, otherwise: str, *, disabled: bool = False) -> forms.Field:
    channels = Channel.objects.visible_to(actor).exclude(slack_id=LIBRARY).order_by("name")
    choices = [("", otherwise), *((each.pk, f"#{each.name}") for each in channels)]
    first = choices[1][0] if choices[1:] else None  # or a new row would overwrite the workspace's default
    return forms.TypedChoiceField(
        label="Channel", choices=choices, initial=first, coerce=int, empty_value=None, required=False, disabled=disabled
    )


def name_field() -> forms.Field:
    hint = "Letters, digits, hyphens and underscores, with no spaces."
    return forms.SlugField(max_length=60, help_text=hint, error_messages={"invalid": hint})


class Editor(Page):
    """Its route ends in `<int:pk>/`, and row 0 is a new one."""

    template_name = "console/editor.html"
    listed = False
    back: ClassVar[str]
    """The name of the page that lists the rows."""
    noun: ClassVar[str]
    test_hint: ClassVar[str] = ""
    """Empty where there is no test."""
    test_asks: ClassVar[bool] = True
    """Whether the test takes a question."""

    def fields(self) -> dict[str, forms.Field]:
        raise NotImplementedError

    def stored(self, pk: int) -> dict[str, Any]:
        raise NotImplementedError

    def save(self, pk: int, values: dict[str, Any]) -> None:
        raise NotImplementedError

    def remove(self, pk: int) -> None:
        raise NotImplementedError

    def test(self, pk: int, values: dict[str, Any], question: str) -> dict[str, Any]:
        """What to show: an `answer` or a `probe`."""
        raise InvalidInput("There is nothing to test here.")

    def loss_on_save(self, pk: int, values: dict[str, Any]) -> str:
        """What saving would overwrite that the form does not show."""
        return ""

    def loss_on_delete(self, pk: int) -> str:
        """What else changes when the row goes."""
        return ""

    def form(self, data: dict[str, Any] | None = None) -> forms.Form:
        form = forms.Form(data, initial=self.stored(self.kwargs["pk"]), label_suffix="")
        form.fields = self.fields()
        return form

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        """The form is never bound, so a secret that was typed is not sent back."""
        is_new = not self.kwargs["pk"]
        form = self.form()
        title = f"{'New' if is_new else 'Edit'} {self.noun}"
        shown = {"form": form, "seen": snapshot(form), "title": title, "is_new": is_new}
        return super().get_context_data(**shown | kwargs, back=reverse(f"admin:{self.back}"))

    def post(self, request: HttpRequest, pk: int) -> HttpResponse:
        if "delete" in request.POST:
            return self.delete_row(pk)
        values = cleaned(self.form(merged(self.form(), request.POST)))
        if "test" in request.POST:
            shown = self.test(pk, values, request.POST.get("question", ""))
            return self.render_to_response(self.get_context_data(**shown))
        if loss := self.loss_on_save(pk, values):
            confirm(request, f"{loss} Save?")
        self.save(pk, values)
        messages.success(request, "Saved.")
        return redirect(f"admin:{self.back}")

    @transaction.atomic
    def delete_row(self, pk: int) -> HttpResponse:
        named = f"the {self.noun} {self.stored(pk).get('name', '')}".strip()
        loss = self.loss_on_delete(pk)
        self.remove(pk)  # before asking, so that a refusal comes first. Asking rolls this back
        confirm(self.request, f"Delete {named} for good? {loss}".strip())
        messages.success(self.request, f"Deleted {named}.")
        return redirect(f"admin:{self.back}")
