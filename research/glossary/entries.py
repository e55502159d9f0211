"""The writes of the glossary."""

from django.db import transaction

from memory.access import Actor
from memory.audit import audit
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.facts.remember import WORKSPACE, require_scope
from memory.models import Role
from memory.models.scoped import Scope
from memory.screening.redact import screen
from research.models import GlossaryEntry, Run

LONGEST_TERM = 80
LONGEST_MEANING = 300


def one_line(text: str, what: str, most: int) -> str:
    if len(text) > most or not 0 < len(line := " ".join(screen(text).split())) <= most:
        raise InvalidInput(f"{what} holds from 1 to {most} characters.")
    return line


@transaction.atomic
def term_define(*, actor: Actor, term: str, meaning: str, scope: Scope = WORKSPACE) -> GlossaryEntry:
    """Add a term or, as its author or a reviewer, change what it means."""
    require_scope(actor, scope)
    term = one_line(term, "A term", LONGEST_TERM)
    meaning = one_line(meaning, "A meaning", LONGEST_MEANING)
    entries = GlossaryEntry.objects.visible_to(actor).filter(term__iexact=term, **scope.columns())
    if entry := entries.first():
        require_may_change(actor, entry)
    entry, _ = GlossaryEntry.objects.update_or_create(
        workspace=actor.workspace,
        term=entry.term if entry else term,
        defaults={"meaning": meaning, "author": actor.require_person(), "is_removed": False},
        **scope.columns(),
    )
    audit(actor=actor, event="term.defined", target=entry)
    return entry


@transaction.atomic
def term_remove(*, actor: Actor, entry_id: int) -> GlossaryEntry:
    """It is no longer used, and can be restored."""
    return set_removed(actor, entry_id, True)


@transaction.atomic
def term_restore(*, actor: Actor, entry_id: int) -> GlossaryEntry:
    return set_removed(actor, entry_id, False)


@transaction.atomic
def term_erase(*, actor: Actor, entry_id: int) -> int:
    """Its words leave Lore for good, and so do the runs that quote them. Returns how many of those there were."""
    entry = entry_to_change(actor, entry_id)
    audit(actor=actor, event="term.erased", target=entry)
    runs = Run.objects.filter(terms=entry)
    count = runs.count()
    runs.delete()
    entry.delete()
    return count


def entry_to_change(actor: Actor, entry_id: int) -> GlossaryEntry:
    if (entry := GlossaryEntry.objects.within_reach_of(actor).filter(pk=entry_id).first()) is None:
        raise NotFound("There is no such term.")
    require_may_change(actor, entry)
    return entry


def set_removed(actor: Actor, entry_id: int, is_removed: bool) -> GlossaryEntry:
    entry = entry_to_change(actor, entry_id)
    if GlossaryEntry.objects.filter(pk=entry.pk, is_removed=not is_removed).update(is_removed=is_removed):
        audit(actor=actor, event="term.removed" if is_removed else "term.restored", target=entry)
    return entry


def require_may_change(actor: Actor, entry: GlossaryEntry) -> None:
    if entry.author != actor.person and not actor.has_role(Role.REVIEWER):
        raise NotAllowed(f"{entry.author} has defined {entry}. Only they or a reviewer can change or remove it.")
