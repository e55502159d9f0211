"""The writes on guidance entries: propose, accept, edit, reject, retire, restore, erase, and promote a fact."""

from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from memory.access import Actor
from memory.audit import audit
from memory.capture.linking import link_now
from memory.errors import InvalidInput, ModelUnavailable
from memory.facts.permissions import may_accept, may_change, may_erase, require, reviews
from memory.facts.remember import WORKSPACE, checked, require_scope
from memory.facts.selectors import fact_get
from memory.guidance.drafts import LONGEST_TITLE, EntryDraft
from memory.guidance.selectors import entries_for, entry_get, outdated_by, status_of
from memory.ingest.erasure import facts_erase
from memory.models import Fact, Role
from memory.models.scoped import Scope
from memory.pipeline import schedule_catch_up
from memory.work.locks import lock_until_commit

State = Fact.State
MAX_PENDING_OF_A_PERSON = 1000


def lock_guidance(actor: Actor) -> None:
    lock_until_commit(f"guidance:{actor.workspace.pk}")


def entry_to_review(actor: Actor, entry_id: UUID | str, verb: str) -> Fact:
    lock_guidance(actor)
    entry = entry_get(actor=actor, entry_id=entry_id)
    require(reviews(actor, entry), f"Only a reviewer can {verb} this entry.")
    return entry


def require_state(entry: Fact, verb: str, *states: State) -> None:
    if entry.state not in states:
        raise InvalidInput(f"That entry is {status_of(entry).replace('_', ' ')}, so it cannot be {verb}.")


def set_state(actor: Actor, entry: Fact, state: State, event: str, **changes: object) -> Fact:
    Fact.objects.filter(pk=entry.pk).update(state=state, **changes)
    audit(actor=actor, event=f"entry.{event}", target=entry)
    return Fact.objects.get(pk=entry.pk)


def store(actor: Actor, entry: Fact, previous: Fact | None = None) -> Fact:
    """A new version keeps its references to the fact and the messages that it came from, so that erasure finds it."""
    if previous:
        entry.replaces, entry.promoted_from_id = previous, previous.promoted_from_id
    entry.save()
    if previous:
        entry.context.set(previous.context.all())
    audit(actor=actor, event="entry.proposed", target=entry, priority=str(entry.priority))
    return entry


@transaction.atomic
def entry_propose(*, actor: Actor, draft: EntryDraft, source: str = "") -> Fact:
    """Store a proposal, even for a reviewer. If an identical one is already pending, return that."""
    require_scope(actor, draft.scope)
    draft = draft.checked()
    person = actor.require_person()
    entry = draft.as_entry(person, source or actor.door)
    lock_guidance(actor)
    waiting = entries_for(actor).filter(state=State.PENDING_REVIEW, author=person)
    for existing in waiting.filter(title=draft.title, text=draft.body, replaces=None):
        if EntryDraft.of(existing) == draft:
            return existing
    if waiting.count() >= MAX_PENDING_OF_A_PERSON:
        raise InvalidInput(
            f"{MAX_PENDING_OF_A_PERSON:,} of your proposals already wait. Ask a reviewer to see to them."
        )
    return store(actor, entry)


@transaction.atomic
def entry_create(*, actor: Actor, draft: EntryDraft) -> Fact:
    """A reviewer's own entry, active at once."""
    return accept_unless_own(actor, entry_propose(actor=actor, draft=draft))


def accept_unless_own(actor: Actor, entry: Fact) -> Fact:
    """Accept an entry, unless it is the actor's own proposal in a private channel, which another member must accept."""
    is_waiting = entry.state == State.PENDING_REVIEW and reviews(actor, entry) and not may_accept(actor, entry)
    return entry if is_waiting else entry_accept(actor=actor, entry_id=entry.pk)


@transaction.atomic
def entry_accept(*, actor: Actor, entry_id: UUID | str) -> Fact:
    """Make a proposal active. On a flagged entry, say that it still holds."""
    entry = entry_to_review(actor, entry_id, "accept")
    require_state(entry, "accepted", State.PENDING_REVIEW, State.ACTIVE)
    acceptance = {"reviewer": actor.person, "accepted_at": timezone.now()}
    if entry.state == State.ACTIVE:
        return set_state(actor, entry, State.ACTIVE, "kept", **acceptance) if outdated_by(actor, [entry]) else entry
    require(may_accept(actor, entry), "Your own proposal needs another member of its channel, or a reviewer.")
    if entry.expires_at and entry.expires_at <= timezone.now():
        raise InvalidInput("That proposal has expired. Edit its expiry first.")
    if (previous := last_accepted(entry)) and not entry.accepted_at:
        if previous.state == State.SUPERSEDED:
            raise InvalidInput("The entry that this would change has been replaced since. Reject it and start afresh.")
        require(reviews(actor, previous), "Only a reviewer can replace the entry that this would change.")
        set_state(actor, previous, State.SUPERSEDED, "superseded")
    entry = set_state(actor, entry, State.ACTIVE, "accepted", learned_at=timezone.now(), **acceptance)
    with suppress(ModelUnavailable):
        link_now(entry)  # which gives it the vector that search reads
    schedule_catch_up(actor.workspace)
    return entry


def last_accepted(entry: Fact) -> Fact | None:
    earlier = entry.replaces
    while earlier and not earlier.accepted_at:
        earlier = earlier.replaces
    return earlier if earlier and earlier.state != State.ERASED else None


@transaction.atomic
def entry_edit(*, actor: Actor, entry_id: UUID | str, draft: EntryDraft, accept: bool = False) -> Fact:
    """Write a new version, as a proposal. An active entry holds until its new version is accepted."""
    lock_guidance(actor)
    entry = entry_get(actor=actor, entry_id=entry_id)
    person = actor.require_person()
    require_state(entry, "edited", State.PENDING_REVIEW, State.ACTIVE)
    if (draft := draft.checked()) != EntryDraft.of(entry):
        require_scope(actor, draft.scope)
        if draft.scope != entry.scope:
            require(may_change(actor, entry), "Only a reviewer can move this entry to another scope.")
            require_audience(entry.promoted_from, draft.scope)
        if entry.state == State.PENDING_REVIEW:  # only its author and its reviewers can have got this far
            # A suspended entry that is rewritten starts a new history of versions.
            fresh = {"accepted_at": None, "replaces": None} if entry.accepted_at else {}
            set_state(actor, entry, State.SUPERSEDED, "superseded", **fresh)
            # The editor becomes the author. Otherwise they could accept their own words under another's name.
            author = (entry.author if actor.has_role(Role.REVIEWER) else None) or person
            entry = store(actor, draft.as_entry(author, entry.source), previous=entry)
        else:
            entry = store(actor, draft.as_entry(person, actor.door), previous=entry)
    return accept_unless_own(actor, entry) if accept else entry


@transaction.atomic
def entry_reject(*, actor: Actor, entry_id: UUID | str, reason: str = "") -> Fact:
    """Turn a proposal down. Its author may also withdraw it this way."""
    lock_guidance(actor)
    entry = entry_get(actor=actor, entry_id=entry_id)
    if entry.state == State.REJECTED:
        return entry
    require_state(entry, "rejected", State.PENDING_REVIEW)
    reason = checked(reason, "The reason") if reason.strip() else ""
    return set_state(actor, entry, State.REJECTED, "rejected", reviewer=actor.person, reason=reason)


def may_reopen(actor: Actor, entry: Fact) -> bool:
    """An author may undo their own withdrawal, which is stored as a rejection with them as the reviewer."""
    is_withdrawn = entry.state == State.REJECTED and entry.reviewer_id == entry.author_id
    return reviews(actor, entry) or (is_withdrawn and entry.author == actor.person)


@transaction.atomic
def entry_reopen(*, actor: Actor, entry_id: UUID | str) -> Fact:
    """Take back an acceptance or a rejection. The entry waits again, and the version that it replaced is back."""
    lock_guidance(actor)
    entry = entry_get(actor=actor, entry_id=entry_id)
    require(may_reopen(actor, entry), "Only a reviewer can take that back.")
    require_state(entry, "sent back to review", State.ACTIVE, State.REJECTED)
    if entry.state == State.REJECTED:
        return set_state(actor, entry, State.PENDING_REVIEW, "reopened", reviewer=None, reason="")
    if (previous := last_accepted(entry)) and previous.state == State.SUPERSEDED:
        is_visible = entries_for(actor).filter(pk=previous.pk).exists()
        require(is_visible and reviews(actor, previous), "Only a reviewer of the entry that it replaced can do that.")
        set_state(actor, previous, State.FORGOTTEN if previous.set_aside_at else State.ACTIVE, "reinstated")
    return set_state(actor, entry, State.PENDING_REVIEW, "reopened", reviewer=None, accepted_at=None)


@transaction.atomic
def entry_retire(*, actor: Actor, entry_id: UUID | str) -> Fact:
    """Retiring an entry is like forgetting a fact: it stops answering, and a record stays."""
    entry = entry_to_review(actor, entry_id, "retire")
    require_state(entry, "retired", State.ACTIVE, State.FORGOTTEN)
    mark = {"set_aside_by": actor.person, "set_aside_at": timezone.now()}
    return set_state(actor, entry, State.FORGOTTEN, "retired", **mark) if entry.state == State.ACTIVE else entry


@transaction.atomic
def entry_restore(*, actor: Actor, entry_id: UUID | str) -> Fact:
    entry = entry_to_review(actor, entry_id, "restore")
    require_state(entry, "restored", State.FORGOTTEN, State.ACTIVE)
    schedule_catch_up(actor.workspace)
    mark = {"set_aside_by": None, "set_aside_at": None}
    return set_state(actor, entry, State.ACTIVE, "restored", **mark) if entry.state == State.FORGOTTEN else entry


@transaction.atomic
def entry_erase(*, actor: Actor, entry_id: UUID | str) -> Fact:
    """Remove the text of this version for good, and of the same author's versions before it."""
    lock_guidance(actor)
    entry = entry_get(actor=actor, entry_id=entry_id)
    require(may_erase(actor, entry), "Only its author can erase an entry, and a reviewer must retire it first.")
    versions = [entry]
    while earlier := versions[-1].replaces:
        versions.append(earlier)
    own = [each.pk for each in versions[1:] if each.state == State.SUPERSEDED and each.author_id == entry.author_id]
    facts_erase(actor=actor, fact_ids=[entry.pk, *own])
    return Fact.objects.get(pk=entry.pk)


def promotion_draft(fact: Fact) -> EntryDraft:
    """A public fact becomes the workspace's guidance. Any other keeps its audience."""
    title = (fact.subject or " ".join(fact.text.split()))[:LONGEST_TITLE]
    return EntryDraft(title[:1].upper() + title[1:], fact.text, Fact.Kind.FACT, scope=widest_scope(fact))


def widest_scope(fact: Fact) -> Scope:
    is_public = fact.channel is not None and not (fact.channel.is_private or fact.channel.slack_only)
    return WORKSPACE if is_public else fact.scope


def require_audience(fact: Fact | None, scope: Scope) -> None:
    if fact and widest_scope(fact) not in (WORKSPACE, scope):
        raise InvalidInput("Guidance that comes from a private fact must keep that fact's scope.")


@transaction.atomic
def fact_promote(*, actor: Actor, fact_id: UUID | str, **changes: object) -> Fact:
    """Copy a standing fact into an active entry. `changes` are fields of `EntryDraft`."""
    lock_guidance(actor)
    view = fact_get(actor=actor, fact_id=fact_id)
    fact = view.fact
    require(reviews(actor, fact), "Only a reviewer can promote a fact to guidance.")
    if fact.is_entry or view.step.successor:
        raise InvalidInput("That is guidance already." if fact.is_entry else "That fact has been replaced since.")
    draft = replace(promotion_draft(fact), **changes).checked()  # type: ignore[arg-type]
    require_scope(actor, draft.scope)
    require_audience(fact, draft.scope)
    if existing := entries_for(actor).in_force().filter(promoted_from=fact, **draft.scope.columns()).first():
        return entry_edit(actor=actor, entry_id=existing.pk, draft=draft, accept=True)
    # A remembered fact outlives a second reading of its message by a newer model.
    Fact.objects.filter(pk=fact.pk, origin=Fact.Origin.CAPTURED).update(origin=Fact.Origin.REMEMBERED)
    entry = draft.as_entry(actor.require_person(), "promotion")
    entry.promoted_from = fact
    store(actor, entry).context.set([*fact.context.all(), *filter(None, (fact.message, fact.proposal))])
    return accept_unless_own(actor, entry)
