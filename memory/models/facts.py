"""What was said to be true, and how two such statements relate.

No row says "current" or "superseded": `memory.timeline` works that out for each reader.
"""

import uuid
from functools import cached_property
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models.functions import Now
from pgvector.django import HalfVectorField

from memory.access import NOTHING, Actor, readable_scopes, reviewed_by
from memory.models.directory import Person, Role, Workspace
from memory.models.messages import PENDING_KILOBYTES, Message
from memory.models.scoped import Scoped


def facts_in_force() -> models.Q:
    return (models.Q(expires_at=None) | models.Q(expires_at__gt=Now())) & models.Q(state=Fact.State.ACTIVE)


def visible_facts(actor: Actor) -> models.Q:
    """What may answer. A promoted entry does not: the fact that it copies answers, and follows its changes."""
    return readable_scopes(actor) & facts_in_force() & models.Q(promoted_from=None)


class FactQuerySet(models.QuerySet["Fact"]):
    def in_force(self) -> Self:
        return self.filter(facts_in_force())

    def within_reach_of(self, actor: Actor) -> Self:
        """Rows in the actor's scopes, in any state. The caller narrows them by state and role."""
        return self.filter(readable_scopes(actor))

    def visible_to(self, actor: Actor) -> Self:
        return self.filter(visible_facts(actor))

    def forgotten_for(self, actor: Actor) -> Self:
        """Auditors read these. Reviewers restore them, and so does whoever forgot one."""
        forgotten = self.within_reach_of(actor).filter(state=Fact.State.FORGOTTEN)
        own = models.Q(set_aside_by=actor.person) if actor.person else NOTHING
        return forgotten if actor.has_role(Role.AUDITOR) else forgotten.filter(reviewed_by(actor) | own)

    def set_aside_with(self, fact: "Fact") -> Self:
        """Those that the same action took, itself included."""
        together = models.Q(set_aside_at=fact.set_aside_at, set_aside_by=fact.set_aside_by_id, state=fact.state)
        return self.filter(together if fact.set_aside_at else models.Q(pk=fact.pk)).order_by("said_at")


class Fact(Scoped):
    """One statement, or one entry of guidance. Only capture rewrites it: a person's correction is another fact."""

    class Kind(models.TextChoices):
        DECISION = "decision"
        COMMITMENT = "commitment"
        OWNER = "owner"
        DEADLINE = "deadline"
        FACT = "fact"
        INSTRUCTION = "instruction"
        PREFERENCE = "preference"
        CONTACT = "contact"
        GLOSSARY = "glossary"

    class Priority(models.TextChoices):
        MUST = "must"
        SHOULD = "should"
        CONTEXT = "context"

    class Signal(models.TextChoices):
        """How the statement presents itself, which decides what it does to an earlier value."""

        PLAIN = "plain"
        CHANGE = "change"
        ADDITION = "addition"
        CANCELLATION = "cancellation"

    class State(models.TextChoices):
        ACTIVE = "active"
        FORGOTTEN = "forgotten"
        MISSING = "missing"  # as its message is
        DISMISSED = "dismissed"  # wrongly captured. Its message still answers
        RETIRED = "retired"  # a later reading of its conversation did not find it
        ERASED = "erased"
        # Only entries take the rest.
        PENDING_REVIEW = "pending_review"
        REJECTED = "rejected"
        SUPERSEDED = "superseded"

    class Origin(models.TextChoices):
        CAPTURED = "captured"
        REMEMBERED = "remembered"
        CORRECTED = "corrected"
        DISPUTED = "disputed"
        GOVERNED = "governed"  # an entry: see `memory.guidance`

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    anchor = models.TextField(db_index=True, help_text="Names its place in its source, and outlives a re-capture.")
    message = models.ForeignKey(Message, models.CASCADE, null=True, related_name="facts")
    context = models.ManyToManyField(Message, related_name="context_of", help_text="Other messages that it drew on.")
    proposal = models.ForeignKey(Message, models.CASCADE, null=True, related_name="+", help_text="What it approved.")
    amends = models.ForeignKey("self", models.SET_NULL, null=True, related_name="amendments")
    origin = models.TextField(choices=Origin, default=Origin.CAPTURED)
    state = models.TextField(choices=State, default=State.ACTIVE)

    kind = models.TextField(choices=Kind, default=Kind.FACT)
    signal = models.TextField(choices=Signal, default=Signal.PLAIN)
    text = models.TextField()
    quote = models.TextField(
        blank=True, default="", db_default="", help_text="The words that a model's sentence rests on."
    )
    reading = models.ForeignKey("Reading", models.SET_NULL, null=True, related_name="facts", help_text="That wrote it.")
    subject = models.TextField(blank=True)
    value = models.TextField(blank=True, help_text="As shown: people by name, relative dates resolved.")
    value_type = models.TextField(blank=True)
    value_key = models.TextField(blank=True, help_text="As compared: $1,000 and $1k have one key.")
    reason = models.TextField(blank=True, help_text="Why it was decided, or why a person corrected or disputed.")
    links = ArrayField(models.TextField(), default=list)
    confidence = models.FloatField(default=1)
    is_unwitnessed = models.BooleanField(
        default=False,
        db_default=False,
        help_text="No channel saw it written, so it replaces only what its author may correct.",
    )

    author = models.ForeignKey(Person, models.PROTECT, null=True, related_name="facts")
    owner = models.ForeignKey(Person, models.PROTECT, null=True, related_name="owned_facts")
    said_at = models.DateTimeField()
    edited_at = models.DateTimeField(null=True)
    learned_at = models.DateTimeField(db_default=Now())
    holds_from = models.DateField(null=True, help_text="The first day on which it holds, where it states one.")
    holds_until = models.DateField(null=True, help_text="The last day on which it holds, where it states one.")
    due_on = models.DateField(null=True)
    done_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    faded_at = models.DateTimeField(null=True, help_text="When the decay pass found it untouched for too long.")
    set_aside_by = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    set_aside_at = models.DateTimeField(
        null=True, help_text="When it was forgotten, dismissed or retired. What one action took shares this moment."
    )

    title = models.TextField(blank=True)
    priority = models.TextField(choices=Priority, default=Priority.CONTEXT)
    tags = ArrayField(models.TextField(), default=list)
    source = models.TextField(blank=True, help_text="Where an entry came from: a door, or the name of a file.")
    replaces = models.ForeignKey("self", models.SET_NULL, null=True, related_name="revisions")
    promoted_from = models.ForeignKey("self", models.SET_NULL, null=True, related_name="promotions")
    reviewer = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    accepted_at = models.DateTimeField(null=True, help_text="When a reviewer last vouched for an entry.")

    passage = models.TextField(blank=True, help_text="The statement with its context, as the judges read it.")
    terms = ArrayField(models.TextField(), default=list)
    vector = HalfVectorField(dimensions=384, null=True)
    is_linked = models.BooleanField(default=False)

    objects = FactQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "said_at"], name="fact_by_time"),
            models.Index(fields=["workspace"], condition=models.Q(is_linked=False), name="fact_unlinked"),
            models.Index(fields=["workspace", "state"], condition=models.Q(origin="governed"), name="fact_entries"),
            GinIndex(fields=["terms"], name="fact_terms", gin_pending_list_limit=PENDING_KILOBYTES),
        ]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(origin="governed") | models.Q(priority="context"), name="only_entries_are_guidance"
            )
        ]

    def __str__(self) -> str:
        return self.text

    @cached_property
    def document_id(self) -> int | None:
        return self.message.document_id if self.message else None

    @cached_property
    def dating(self) -> str | None:
        """Of its document. Loading a timeline sets this and `document_id`, which spares each fact its queries."""
        return self.message.document.dating if self.message and self.message.document else None

    @property
    def is_saved(self) -> bool:
        """Answering also makes facts that it never saves. The database sets `learned_at`, which tells the two apart."""
        return not isinstance(vars(self).get("learned_at"), models.Expression)  # `vars`, as the field may be deferred

    @property
    def is_entry(self) -> bool:
        return self.origin == Fact.Origin.GOVERNED

    @property
    def is_by_visitor(self) -> bool:
        """A guest or an outsider said it. Accepted guidance is the team's, whoever proposed it."""
        return self.author is not None and not self.author.is_full_member and not self.is_entry


class Relation(models.TextChoices):
    RESTATES = "restates"
    SUPERSEDES = "supersedes"
    CONFLICTS = "conflicts"
    ADDS = "adds"
    UNRELATED = "unrelated"


class LinkQuerySet(models.QuerySet["Link"]):
    def visible_to(self, actor: Actor) -> Self:
        facts = Fact.objects.visible_to(actor).values("pk")
        return self.filter(earlier__in=facts, later__in=facts)


class Link(models.Model):
    """What the later fact does to the earlier one, judged from those two alone. Its reason quotes neither."""

    class Reader(models.TextChoices):
        LOCAL = "local"  # it scores the subject, and rules choose the relation
        MODEL = "model"  # a language model, which chose the relation itself
        FALLBACK = "fallback"  # local, for a pair that the model was asked about and could not judge

    earlier = models.ForeignKey(Fact, models.CASCADE, related_name="links_to_later", db_index=False)
    later = models.ForeignKey(Fact, models.CASCADE, related_name="links_to_earlier")
    relation = models.TextField(choices=Relation)
    score = models.FloatField()
    reason = models.TextField()
    reader = models.TextField(choices=Reader, default=Reader.LOCAL, db_default=Reader.LOCAL)
    maker = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", help_text="Empty when Lore made it.")

    objects = LinkQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["earlier", "later"], name="one_link_per_pair")]

    def __str__(self) -> str:
        return f"{self.later_id} {self.relation} {self.earlier_id}"


class Ruling(models.Model):
    """A person's word on two statements. It is keyed to their anchors, so it survives re-import and re-capture."""

    class Verdict(models.TextChoices):
        UNRELATED = "unrelated"
        KEEP_EARLIER = "keep_earlier"
        KEEP_LATER = "keep_later"
        KEEP_BOTH = "keep_both"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    earlier = models.TextField(db_index=True)
    later = models.TextField(db_index=True)
    verdict = models.TextField(choices=Verdict)
    maker = models.ForeignKey(Person, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "earlier", "later"], name="one_ruling_per_pair")]

    def __str__(self) -> str:
        return f"{self.verdict}: {self.earlier}, {self.later}"


class Confirmation(models.Model):
    fact = models.ForeignKey(Fact, models.CASCADE, related_name="confirmations", db_index=False)
    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["fact", "person"], name="one_confirmation_per_person")]

    def __str__(self) -> str:
        return f"{self.person_id} confirmed {self.fact_id}"
