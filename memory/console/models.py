"""The base of every model's admin: filtered for the actor, and read-only until a subclass says otherwise."""

from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.utils import get_fields_from_path
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from unfold.admin import ModelAdmin

from memory.access import Actor
from memory.console.entries import Entry
from memory.console.forms import cleaned, merged, snapshot
from memory.console.session import actor_of
from memory.errors import NotFound


def visible_rows(model: Any, actor: Actor) -> QuerySet[Any]:
    """A model with no `visible_to` fails here, rather than show every row."""
    rows: QuerySet[Any] = model._default_manager.visible_to(actor)
    return rows


class VisibleRelatedFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[tuple[Any, Any]]:
        rows = visible_rows(field.related_model, actor_of(request))
        return sorted(((row.pk, str(row)) for row in rows), key=lambda choice: choice[1].casefold())

    def has_output(self) -> bool:
        return True  # Django ignores the value of a filter that it does not show


class ConsoleAdmin(ModelAdmin):  # type: ignore[misc]
    """To allow edits, set `editor_role` (and `can_add`, `can_delete`), and have `save_model` and `delete_model`
    call the app's own write functions. Many-to-many fields are theirs to save too."""

    entry: ClassVar[Entry]
    editor_role: ClassVar[str | None] = None
    can_add: ClassVar[bool] = False
    can_delete: ClassVar[bool] = False
    empty_text: ClassVar[str] = "Nothing here yet."
    """Says what belongs in the list, while it is empty."""

    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER
    view_on_site = False
    delete_confirmation_template = "console/delete.html"
    change_form_before_template = "console/seen.html"

    def rows(self, actor: Actor) -> QuerySet[Any]:
        """What the list, its counts, its pages and its autocomplete start from."""
        return visible_rows(self.model, actor)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = self.rows(actor_of(request))
        ordering = self.get_ordering(request)
        return rows.order_by(*ordering) if ordering else rows

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        """Django would redirect to the front page. A hidden row gets the same 404 as one that does not exist."""
        row = super().get_object(request, object_id, from_field)
        if row is None:
            raise NotFound(f"There is no such {self.opts.verbose_name}.")
        return row

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        def is_relation(each: Any) -> bool:
            return isinstance(each, str) and get_fields_from_path(self.model, each)[-1].is_relation

        return [(each, VisibleRelatedFilter) if is_relation(each) else each for each in self.list_filter]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        """Django lets a URL filter by any column, which would spell out the ones that are not shown."""
        named = [each[0] if isinstance(each, tuple) else each for each in (*self.list_filter, self.date_hierarchy)]
        offered = [getattr(each, "parameter_name", each) for each in named if each]
        is_offered = any(lookup == name or lookup.startswith(f"{name}__") for name in offered)
        return is_offered and bool(super().lookup_allowed(lookup, value, request))

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.is_relation and "queryset" not in kwargs:
            kwargs["queryset"] = visible_rows(db_field.related_model, actor_of(request))
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and db_field.is_relation:
            for action in ("add", "change", "delete", "view"):  # their pop-ups need scripts that the policy forbids
                setattr(field.widget, f"can_{action}_related", False)
        return field

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        base = super().get_form(request, *args, **kwargs)

        def form(posted: Any = None, files: Any = None, **options: Any) -> Any:
            stored = base(**options)
            return stored if posted is None else base(merged(stored, posted), **options)

        return form

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if (form := context["adminform"].form).is_bound:
            cleaned(form)  # it is only shown again when it has an error, which this raises
        return super().render_change_form(request, context | {"seen": snapshot(form)}, *args, **kwargs)

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.entry.admits(actor_of(request))

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return bool(self.editor_role and actor_of(request).has_role(self.editor_role))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.can_add and self.has_change_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.can_delete and self.has_change_permission(request, obj)

    def get_deleted_objects(
        self, objs: Any, request: HttpRequest
    ) -> tuple[list[str], dict[str, int], set[str], list[str]]:
        """Django would list every dependent row, hidden or not."""
        return [self.loss_on_delete(each) for each in objs], {}, set(), []

    def loss_on_delete(self, obj: Any) -> str:
        """What goes with the row, in a sentence."""
        return str(obj)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        raise NotImplementedError("Call the function that checks the role and audits the write.")

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """`save_model` has saved everything."""

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        raise NotImplementedError("Call the function that checks the role and audits the write.")

    def log_addition(self, *args: Any) -> None:
        """Django's own log would keep each row's text beyond the reach of erasure. The audit log has the write."""

    log_change = log_deletions = log_addition

    def history_view(self, *args: Any, **kwargs: Any) -> HttpResponse:
        raise Http404
