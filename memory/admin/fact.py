"""A fact's page, and the page that remembers a new one."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from memory.access import Actor
from memory.admin.explorer import FACTS, ForgottenView, band
from memory.admin.undo import offer_undo, tell_amendment
from memory.citations.sources import Source, message_source, statement_source
from memory.console.pages import Page
from memory.console.signin import local_url
from memory.console.site import console
from memory.errors import InvalidInput, NotFound
from memory.facts.audiences import audience_choices
from memory.facts.dismissal import dismissal_undo, dismissed_for, fact_dismiss, is_dismissable
from memory.facts.lifecycle import commitment_done, fact_confirm, fact_erase, fact_forget, fact_restore
from memory.facts.permissions import may_change, may_correct, may_erase, may_finish, may_restore, may_unlink, reviews
from memory.facts.remember import MAX_CHARACTERS, fact_correct, fact_dispute, fact_remember
from memory.facts.rulings import link_undo
from memory.facts.selectors import fact_get, parse_id
from memory.models import Channel, Fact, Message
from memory.models.scoped import Scope
from memory.text.numbers import count_with_noun
from memory.timeline.chain import Step, judge, ruling_on
from memory.timeline.selectors import FactView, rulings_on
from memory.undo import Kind, actions_on, quoted

THREAD_MESSAGES = 12


@dataclass(frozen=True)
class Statement:
    fact: Fact
    source: Source
    thread: list[Source]
    follows: Fact | None
    """The earlier statement that it is linked to. `why` gives the reason."""
    why: str
    may_unlink: bool


def timeline(actor: Actor, view: FactView) -> list[tuple[Step, list[Statement]]]:
    """Each value with its statements, latest value first."""
    threads = threads_of(actor, view.chain.facts)
    steps = view.chain.steps
    rulings = rulings_on(actor, view.chain.facts)

    def statement(fact: Fact, follows: Fact | None, why: str) -> Statement:
        is_undoable = bool(follows and follows.anchor != fact.anchor and may_unlink(actor, follows, fact))
        # Unlinking a correction or a settled conflict would leave both values current. People use Undo for those.
        is_undoable = is_undoable and not (fact.amends_id or (follows and ruling_on(follows, fact, rulings)))
        thread = threads.get(thread_key(fact.message), []) if fact.message else []
        return Statement(fact, statement_source(fact), thread, follows, why, is_undoable)

    rows = []
    for position, step in enumerate(steps):
        linked = [each for each in steps[:position] if each.successor is step or each in step.rivals] or steps[
            :position
        ]
        first = statement(step.first, linked[-1].first if linked else None, step.why.reason if step.why else "")
        again = [statement(fact, step.first, judge(Step([step.first]), fact).reason) for fact in step.facts[1:]]
        rows.append((step, [first, *again]))
    return rows[::-1]


def thread_key(message: Message) -> tuple[int, str]:
    return message.channel_id, message.thread_ts or message.ts


def threads_of(actor: Actor, facts: list[Fact]) -> dict[tuple[int, str], list[Source]]:
    keys = [thread_key(fact.message) for fact in facts if fact.message]
    channels = [channel for channel, _ in keys]
    stamps = [ts for _, ts in keys]
    nearby = Message.objects.visible_to(actor).filter(Q(ts__in=stamps) | Q(thread_ts__in=stamps), channel__in=channels)
    threads: dict[tuple[int, str], list[Source]] = defaultdict(list)
    for message in nearby.select_related("author", "channel__workspace").defer("terms").order_by("at"):
        threads[thread_key(message)].append(message_source(message))
    return {key: thread[:THREAD_MESSAGES] for key, thread in threads.items() if len(thread) > 1}


def show(view: FactView) -> HttpResponse:
    return redirect("admin:memory_fact_change", view.fact.pk)


@console.page
class FactPage(Page):
    route = "memory/fact/<str:fact_id>/change/"
    name = "memory_fact_change"
    template_name = "console/fact.html"
    entry = FACTS
    listed = False

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        actor, fact_id = self.actor, self.kwargs["fact_id"]
        dismissed = dismissed_for(actor).filter(pk=parse_id(fact_id)).first()
        forgotten = dismissed or Fact.objects.forgotten_for(actor).filter(pk=parse_id(fact_id)).first()
        view = ForgottenView.of(forgotten) if forgotten else fact_get(actor=actor, fact_id=fact_id)
        is_current = not forgotten and not view.step.successor
        is_promise = any(fact.kind == Fact.Kind.COMMITMENT for fact in view.chain.facts) and not view.step.is_done
        may = {
            "confirm": is_current and not view.fact.is_entry,
            "promote": is_current and not view.fact.is_entry and reviews(actor, view.fact),
            "correct": is_current and may_correct(actor, view.step),
            "done": is_current and is_promise and any(may_finish(actor, fact) for fact in view.chain.facts),
            "forget": not forgotten and any(may_change(actor, fact) for fact in view.step.facts),
            "dismiss": not forgotten
            and any(is_dismissable(each) and may_change(actor, each) for each in view.step.facts),
            "undismiss": bool(dismissed) and may_change(actor, view.fact),
            "restore": bool(forgotten) and not dismissed and may_restore(actor, view.fact),
            "erase": not dismissed and any(may_erase(actor, fact) for fact in view.step.facts),
        }
        shown = {"view": view, "band": band(view.strength), "timeline": timeline(actor, view), "may": may}
        shown["actions"] = [] if forgotten else actions_on(actor=actor, fact_id=fact_id)
        shown["audiences"] = audience_choices(view.step)
        return super().get_context_data(title="Fact", most=MAX_CHARACTERS, **shown, **kwargs)

    @transaction.atomic
    def post(self, request: HttpRequest, fact_id: str) -> HttpResponse:
        view = self.act(request.POST.get("action", ""), fact_id)
        if back := local_url(request, request.POST.get("next")):
            return redirect(back)
        return show(view) if view else redirect("admin:memory_fact_changelist")

    def act(self, action: str, fact_id: str) -> FactView | None:
        """Tells the person what it did, and returns the fact to show next, if one remains."""
        actor = self.actor
        request = self.request
        typed = self.request.POST
        view = None
        match action:
            case "correct" | "dispute":
                amendment = {name: typed.get(name, "") for name in ("value", "reason", "scope")}
                amend = fact_correct if action == "correct" else fact_dispute
                view = amend(actor=actor, fact_id=fact_id, **amendment)
                tell_amendment(request, view)
            case "confirm":
                view = fact_confirm(actor=actor, fact_id=fact_id)
                messages.success(request, f"Confirmed {quoted(view.fact)}.")
            case "done":
                view = commitment_done(actor=actor, fact_id=fact_id)
                offer_undo(request, f"Marked {quoted(view.fact)} done.", Kind.DONE.on(view.fact.pk))
            case "restore" | "undismiss":
                bring_back = fact_restore if action == "restore" else dismissal_undo
                view = bring_back(actor=actor, fact_id=fact_id)
                messages.success(request, f"{quoted(view.fact)} is back.")
            case "unlink":
                earlier = typed.get("earlier", "")
                later = typed.get("later", "")
                view = link_undo(actor=actor, earlier_id=earlier, later_id=later)
                text = f"{quoted(view.fact)} now stands apart from the earlier statement."
                offer_undo(request, text, Kind.RULING.on(earlier, later))
            case "dismiss":
                first, *_ = fact_dismiss(actor=actor, fact_id=fact_id)
                text = f"Dismissed {quoted(first)}. Its message stays searchable."
                offer_undo(request, text, Kind.DISMISSAL.on(first.pk))
            case "forget":
                facts = fact_forget(actor=actor, fact_id=fact_id)
                statements = count_with_noun(len(facts), "statement")
                text = f"Forgot {quoted(facts[0])}, in {statements}. Facts lists it as forgotten."
                offer_undo(request, text, Kind.FORGETTING.on(facts[0].pk))
            case "erase":
                fact_erase(actor=actor, fact_id=fact_id)
                messages.success(request, "Erased for good.")
            case _:
                raise InvalidInput("There is no such action.")
        return view


@console.page
class RememberPage(Page):
    route = "memory/fact/add/"
    name = "memory_fact_add"
    template_name = "console/remember.html"
    entry = FACTS
    listed = False

    def audiences(self) -> dict[str, tuple[str, Scope]]:
        person = self.actor.require_person()
        everyone = {"workspace": ("Everyone in the workspace, except guests", Scope())} if person.is_full_member else {}
        channels = Channel.objects.visible_to(self.actor).filter(is_archived=False).order_by("name")
        return (
            everyone
            | {"me": ("Only me", Scope(private_to=person))}
            | {f"group-{each.pk}": (f"The group {each}", Scope(group=each)) for each in person.groups.order_by("name")}
            | {f"channel-{each.pk}": (f"Whoever can read {each}", Scope(channel=each)) for each in channels}
        )

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(title="Remember", audiences=self.audiences(), most=MAX_CHARACTERS, **kwargs)

    def post(self, request: HttpRequest) -> HttpResponse:
        if (audience := self.audiences().get(request.POST.get("audience", ""))) is None:
            raise NotFound("There is no such audience.")
        view = fact_remember(actor=self.actor, text=request.POST.get("text", ""), scope=audience[1])
        messages.success(request, "Remembered, and it opens a conflict." if view.step.open_rivals else "Remembered.")
        return show(view)
