"""The Memory Explorer: facts as this reader sees them, now or on a past day."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from memory.access import Actor
from memory.admin.undo import offer_undo
from memory.audit import audit
from memory.console.entries import Entry, Section
from memory.console.lists import PAGE_SIZE, DayField, FilterForm, download
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import InvalidInput, LoreError
from memory.facts.dismissal import dismissal_undo, dismissed_for, fact_dismiss
from memory.facts.lifecycle import commitment_done, fact_confirm, fact_forget, fact_restore
from memory.facts.selectors import STANDING, fact_list
from memory.facts.serializers import fact_json
from memory.models import Channel, Fact, Person
from memory.search.query import MAX_CHARACTERS
from memory.text.terms import query_terms
from memory.timeline.chain import Chain, Step
from memory.timeline.selectors import FactView
from memory.timeline.strength import Strength, strength_of
from memory.undo import Kind

FACTS = Entry("Facts", "neurology", Section.MEMORY, order=0)
SPARE_STATEMENTS = 40
STATUSES = ["current", "disputed", "upcoming", "expired", "superseded", "faded", "dismissed", "forgotten"]
COLUMNS = "id kind subject value text status strength author owner channel at due done permalink".split()
BULK_ACTIONS: dict[str, tuple[Callable[..., object], str]] = {
    "confirm": (fact_confirm, "Confirmed"),
    "done": (commitment_done, "Marked done"),
    "dismiss": (fact_dismiss, "Dismissed"),
    "undismiss": (dismissal_undo, "Brought back"),
    "forget": (fact_forget, "Forgotten"),
    "restore": (fact_restore, "Restored"),
}
UNDONE_AS = {"done": Kind.DONE, "dismiss": Kind.DISMISSAL, "forget": Kind.FORGETTING}


class FactFilter(FilterForm):
    q = forms.CharField(label="Words", max_length=MAX_CHARACTERS, widget=forms.SearchInput)
    status = forms.ChoiceField(
        choices=[
            ("", "Standing"),
            *((each, each.capitalize()) for each in STATUSES),
            ("all", "All but dismissed and forgotten"),
        ]
    )
    kind = forms.ChoiceField(choices=[("", "Any"), *Fact.Kind.choices])
    strength = forms.ChoiceField(choices=[("", "Any"), ("strong", "Strong"), ("fading", "Fading"), ("faded", "Faded")])
    channel = forms.ModelChoiceField(Channel.objects.none(), empty_label="Any")
    person = forms.CharField(label="Author or owner", max_length=200)
    tag = forms.CharField(max_length=100)
    since = DayField(label="Said from")
    until = DayField(label="Said until")
    as_of = DayField(label="As of")

    def __init__(self, data: Any, actor: Actor) -> None:
        super().__init__(data, actor)
        self.fields["channel"].queryset = Channel.objects.visible_to(actor).order_by("name")  # type: ignore[attr-defined]

    def statements(self) -> QuerySet[Fact]:
        chosen = self.chosen()
        conditions = {
            "kind": chosen["kind"],
            "channel": chosen["channel"],
            "tags__contains": chosen["tag"] and [chosen["tag"].lower()],
            "said_at__gte": self.start_of(chosen["since"]),
            "said_at__lt": self.end_of(chosen["until"]),
        }
        facts = Fact.objects.filter(**{name: value for name, value in conditions.items() if value})
        if words := chosen["q"]:
            terms = query_terms(words)
            facts = facts.filter(Q(text__icontains=words) | (Q(terms__contains=terms) if terms else Q()))
        if name := chosen["person"].removeprefix("@"):
            people = Person.objects.visible_to(self.actor).filter(Q(name__icontains=name) | Q(handle__iexact=name))
            facts = facts.filter(Q(author__in=people) | Q(owner__in=people))
        return facts

    def views(self, among: QuerySet[Fact]) -> Iterator[FactView]:
        status = self.chosen()["status"]
        strength = self.chosen()["strength"]
        if status in ("forgotten", "dismissed"):
            inactive = Fact.objects.forgotten_for(self.actor) if status == "forgotten" else dismissed_for(self.actor)
            rows = (among & inactive).select_related(
                "workspace", "author", "owner", "channel", "message__author", "message__channel__workspace"
            )
            views: Iterator[FactView] = map(ForgottenView.of, rows.order_by("-said_at").iterator())
        else:
            before = self.end_of(self.chosen()["as_of"])
            views = fact_list(actor=self.actor, among=among, statuses=statuses_to_list(status, strength), before=before)
        return (view for view in views if strength in ("", band(view.strength)))

    def rows(self) -> list[FactView]:
        chosen = self.chosen()
        window = self.window()
        is_plain = chosen["status"] in ("", "current", "all") and not (chosen["strength"] or chosen["as_of"])
        if is_plain:
            return first_views(self.actor, self.statements(), self.views, window.stop)[window]
        return list(islice(self.views(self.statements()), window.start, window.stop))


def statuses_to_list(status: str, strength: str) -> Collection[str] | None:
    """None is every status."""
    if status == "all":
        return None
    if status:
        return [status]
    return ["faded"] if strength == "faded" else STANDING


def first_views(
    actor: Actor, among: QuerySet[Fact], views: Callable[[QuerySet[Fact]], Iterator[FactView]], count: int
) -> list[FactView]:
    """Resolving chains is the slow part of a list, so try the latest few statements before all of them."""
    most = count + SPARE_STATEMENTS
    visible = (among & Fact.objects.visible_to(actor)).order_by("-said_at", "anchor")
    latest = list(visible.values_list("pk", flat=True)[:most])
    found = list(islice(views(Fact.objects.filter(pk__in=latest)), count))
    return found if len(found) == count or len(latest) < most else list(islice(views(among), count))


class ForgottenView(FactView):
    """A forgotten or dismissed statement, which is in no chain."""

    @classmethod
    def of(cls, fact: Fact) -> FactView:
        step = Step([fact])
        return cls(step, Chain([step]), strength_of([fact], [], timezone.now(), fact.workspace.policy))

    @property
    def status(self) -> str:
        return self.fact.state


def band(strength: Strength) -> str:
    if strength.is_faded:
        return "faded"
    return "fading" if strength.is_fading or strength.is_old else "strong"


@console.page
class ExplorerPage(Page):
    route = "memory/fact/"
    name = "memory_fact_changelist"
    template_name = "console/facts.html"
    entry = FACTS

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = FactFilter(self.request.GET, self.actor)
        return super().get_context_data(**form.page_context(form.rows()))

    def post(self, request: HttpRequest) -> HttpResponse:
        if file_type := request.POST.get("export"):
            form = FactFilter(request.GET, self.actor)
            response = download("facts", file_type, COLUMNS, map(fact_json, form.views(form.statements())))
            audit(actor=self.actor, event="facts.exported", target=self.actor.workspace)
            return response
        self.act_on_each(request.POST.get("action", ""), request.POST.getlist("fact"))
        return redirect(request.get_full_path())

    def act_on_each(self, action: str, fact_ids: list[str]) -> None:
        """One fact that is refused does not hold the others back."""
        if action not in BULK_ACTIONS or not 0 < len(fact_ids) <= PAGE_SIZE:
            raise InvalidInput(f"Tick from 1 to {PAGE_SIZE} facts, then choose what to do with them.")
        act, outcome = BULK_ACTIONS[action]
        refusals: Counter[str] = Counter()
        done = []
        for fact_id in fact_ids:
            try:
                taken = act(actor=self.actor, fact_id=fact_id)
                done.append(taken[0].pk if isinstance(taken, list) else fact_id)
            except LoreError as error:
                refusals[str(error)] += 1
        if done and action in UNDONE_AS:
            offer_undo(self.request, f"{outcome}: {len(done)}.", *map(UNDONE_AS[action].on, done), stay=True)
        elif done:
            messages.success(self.request, f"{outcome}: {len(done)}.")
        for refusal, count in refusals.items():
            messages.warning(self.request, f"Left as they were: {count}. {refusal}")
