"""The console's Guidance and Review screens."""

from datetime import datetime, time
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from memory.access import Actor
from memory.admin.undo import offer_undo
from memory.audit import writers_of
from memory.citations.sources import statement_source
from memory.console.entries import Entry, Section
from memory.console.forms import cleaned
from memory.console.lists import position_in_queue
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import InvalidInput
from memory.facts.permissions import may_accept, may_erase, reviews
from memory.facts.selectors import fact_get
from memory.guidance import entries, rules_files
from memory.guidance.drafts import LONGEST_TITLE, TYPES, EntryDraft
from memory.guidance.pack import MAX_TOKENS, pack_for
from memory.guidance.search import MAX_RESULTS, guidance_search
from memory.guidance.selectors import (
    STATUSES,
    entry_get,
    entry_list,
    outdated_by,
    review_queue,
    status_of,
    successor_of,
)
from memory.guidance.similar import lookalikes
from memory.models import Fact
from memory.models.scoped import Scope
from memory.search.query import read_query
from memory.text.terms import query_terms
from memory.undo import entry_actions, quoted
from memory.workspaces.scopes import own_scopes, scope_name, scope_named

GUIDANCE = Entry("Guidance", "gavel", Section.MEMORY, order=60)
REVIEW = Entry("Review", "fact_check", Section.REVIEW, waiting=lambda actor: review_queue(actor).count(), order=10)
ENTRIES_PER_PAGE = 50


def scope_names(actor: Actor, *also: Scope) -> list[str]:
    return list(dict.fromkeys(map(scope_name, [*own_scopes(actor), *also])))


class DraftForm(forms.Form):
    title = forms.CharField(max_length=LONGEST_TITLE)
    body = forms.CharField(widget=forms.Textarea({"rows": 5}))
    type = forms.ChoiceField(choices=[(each, each) for each in TYPES])
    priority = forms.ChoiceField(choices=[(each, each) for each in Fact.Priority.values])
    tags = forms.CharField(required=False, label="Tags, with commas between")
    scope = forms.ChoiceField()
    expires_at = forms.DateField(required=False, label="Expires after", widget=forms.DateInput({"type": "date"}))

    def __init__(self, actor: Actor, start: EntryDraft, data: Any = None) -> None:
        last_day = start.expires_at and timezone.localdate(start.expires_at)
        shown = {"tags": ", ".join(start.tags), "scope": scope_name(start.scope), "expires_at": last_day}
        super().__init__(data, initial=vars(start) | shown, label_suffix="")
        self.actor, self.start = actor, start
        cast(forms.ChoiceField, self.fields["scope"]).choices = [(x, x) for x in scope_names(actor, start.scope)]

    def draft(self) -> EntryDraft:
        given = cleaned(self)
        expires_at = self.start.expires_at
        if "expires_at" in self.changed_data:
            expires_at = given["expires_at"] and datetime.combine(given["expires_at"], time.max, self.actor.zone)
        read = {
            "tags": given["tags"].split(","),
            "scope": scope_named(self.actor, given["scope"]),
            "expires_at": expires_at,
        }
        return EntryDraft(**given | read)


def card(actor: Actor, entry: Fact) -> dict[str, Any]:
    """What `guidance/entry.html` shows."""
    changed = outdated_by(actor, [entry]).get(entry.pk) if entry.state == Fact.State.ACTIVE else None
    return {
        "entry": entry,
        "status": status_of(entry),
        "scope": scope_name(entry.scope),
        "reviews": (may_accept if entry.state == Fact.State.PENDING_REVIEW else reviews)(actor, entry),
        "changed": changed and statement_source(changed),
        "lookalikes": lookalikes(actor, entry) if entry.state == Fact.State.PENDING_REVIEW else [],
        "previous": previous_version(actor, entry),
        **authors_of(actor, entry),
    }


def authors_of(actor: Actor, entry: Fact) -> dict[str, Any]:
    """Who wrote the first version, and who wrote each later one. An edited proposal keeps its author's name."""
    versions = [entry]
    while earlier := versions[-1].replaces:
        versions.append(earlier)
    *edits, first = versions
    return {"first": first, "editors": writers_of(actor, "entry.proposed", edits)}


def previous_version(actor: Actor, entry: Fact) -> Fact | None:
    previous = entries.last_accepted(entry) if entry.state == Fact.State.PENDING_REVIEW else None
    return previous and entry_list(actor=actor).filter(pk=previous.pk).first()


@console.page
class GuidancePage(Page):
    route = "guidance/"
    name = "guidance"
    template_name = "guidance/list.html"
    entry = GUIDANCE

    def rows(self, query: str, status: str) -> Any:
        """Only what is in force is indexed for ranking, so other entries are matched by their words."""
        if query and status == "active":
            return [fact for fact, _ in guidance_search(actor=self.actor, text=query, limit=MAX_RESULTS)]
        listed = entry_list(actor=self.actor, status=status)
        return listed.filter(terms__overlap=query_terms(read_query(self.actor, query).text)) if query else listed

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        asked = self.request.GET.get("status")
        query = self.request.GET.get("q", "").strip()
        status = asked if asked in STATUSES else "active"
        page = Paginator(self.rows(query, status), ENTRIES_PER_PAGE).get_page(self.request.GET.get("page"))
        return super().get_context_data(
            page=page,
            rows=[(fact, scope_name(fact.scope), reviews(self.actor, fact)) for fact in page],
            query=query,
            status=status,
            statuses=STATUSES,
            pack=pack_for(self.actor),
            most_tokens=MAX_TOKENS,
        )


@console.page
class ReviewPage(Page):
    """One entry at a time, since finding what it resembles takes a search."""

    route = "review/"
    name = "review"
    template_name = "guidance/review.html"
    entry = REVIEW

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        queue = review_queue(self.actor)
        total = queue.count()
        position = position_in_queue(self.request.GET.get("n", ""), total)
        ahead = list(enumerate(queue[position : position + 1 + ENTRIES_PER_PAGE], position + 1))
        return super().get_context_data(
            card=card(self.actor, ahead[0][1]) if ahead else None,
            number=position + 1,
            total=total,
            coming=ahead[1:],
            own=entry_list(actor=self.actor, status="pending_review").filter(author=self.actor.person).count(),
            scopes=scope_names(self.actor),
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        if not (file := request.FILES.get("file")):
            raise InvalidInput("Choose a rules file first.")
        scope = scope_named(self.actor, request.POST.get("scope", ""))
        content = file.read(rules_files.MAX_BYTES + 1)
        count = len(rules_files.rules_import(actor=self.actor, name=file.name or "", content=content, scope=scope))
        messages.success(
            request, f"Rules waiting for review: {count}." if count else "Every rule in it is active already."
        )
        return redirect("admin:review")


def tell_state(actor: Actor, request: HttpRequest, entry: Fact, *, is_new: bool) -> None:
    """Show a message with the entry's state. If this request decided on the entry (`is_new`), offer to undo that."""
    if entry.state == Fact.State.PENDING_REVIEW:
        messages.success(request, f"{quoted(entry)} waits for a reviewer.")
    elif is_new and (actions := list(entry_actions(actor, entry))):
        offer_undo(request, f"The entry {quoted(entry)} is {status_of(entry)}.", actions[0].id)
    else:
        messages.success(request, f"The entry is {status_of(entry)}.")


class DraftPage(Page):
    listed = False

    def start(self) -> EntryDraft:
        raise NotImplementedError

    def save(self, draft: EntryDraft, *, accept: bool) -> Fact:
        raise NotImplementedError

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(form=DraftForm(self.actor, self.start()), **kwargs)

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        draft = DraftForm(self.actor, self.start(), request.POST).draft()
        began = timezone.now()
        saved = self.save(draft, accept="accept" in request.POST)
        tell_state(self.actor, request, saved, is_new=bool(saved.accepted_at and saved.learned_at >= began))
        return redirect("admin:entry", saved.pk)


@console.page
class NewEntryPage(DraftPage):
    route = "guidance/new/"
    name = "entry_new"
    template_name = "guidance/new.html"
    entry = GUIDANCE
    extra_context = {"title": "New entry"}

    def start(self) -> EntryDraft:
        return EntryDraft("", "", scope=own_scopes(self.actor)[0])

    def save(self, draft: EntryDraft, *, accept: bool) -> Fact:
        return (entries.entry_create if accept else entries.entry_propose)(actor=self.actor, draft=draft)


@console.page
class PromotionPage(DraftPage):
    route = "guidance/promote/<uuid:id>/"
    name = "promote"
    template_name = "guidance/new.html"
    entry = GUIDANCE
    extra_context = {"title": "Promote a fact to guidance", "promoting": True}

    def start(self) -> EntryDraft:
        return entries.promotion_draft(fact_get(actor=self.actor, fact_id=self.kwargs["id"]).fact)

    def save(self, draft: EntryDraft, *, accept: bool) -> Fact:
        return entries.fact_promote(actor=self.actor, fact_id=self.kwargs["id"], **vars(draft))


@console.page
class EntryPage(DraftPage):
    route = "review/<uuid:id>/"
    name = "entry"
    template_name = "guidance/detail.html"
    entry = REVIEW

    def shown(self) -> Fact:
        return entry_get(actor=self.actor, entry_id=self.kwargs["id"])

    def start(self) -> EntryDraft:
        return EntryDraft.of(self.shown())

    def save(self, draft: EntryDraft, *, accept: bool) -> Fact:
        return entries.entry_edit(actor=self.actor, entry_id=self.kwargs["id"], draft=draft, accept=accept)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        entry = self.shown()
        more: dict[str, Any] = {"successor": successor_of(self.actor, entry), "may_erase": may_erase(self.actor, entry)}
        more["actions"] = [] if entry.state == Fact.State.FORGOTTEN else list(entry_actions(self.actor, entry))
        return super().get_context_data(title="Entry", card=card(self.actor, entry), **more, **kwargs)

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        action = request.POST.get("action", "")
        target = {"actor": self.actor, "entry_id": kwargs["id"]}
        was = self.shown().state
        if action == "reject":
            entry = entries.entry_reject(**target, reason=request.POST.get("reason", ""))
        elif action in ACTIONS:
            entry = ACTIONS[action](**target)
        else:
            return super().post(request)
        tell_state(self.actor, request, entry, is_new=was != entry.state and action != "restore")
        if action in ("accept", "reject"):  # the next entry has moved up into this position
            return redirect(reverse("admin:review", query={"n": request.POST.get("n", 1)}))
        return redirect("admin:entry", entry.pk)


ACTIONS = {
    "accept": entries.entry_accept,
    "retire": entries.entry_retire,
    "restore": entries.entry_restore,
    "erase": entries.entry_erase,
}
