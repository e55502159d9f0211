from typing import Self

from django.db import models

from memory.access import Actor, readable_scopes
from memory.models import Person
from memory.models.scoped import Scoped


class GlossaryEntryQuerySet(models.QuerySet["GlossaryEntry"]):
    def within_reach_of(self, actor: Actor) -> Self:
        """Removed terms too: the runs that quoted one stay, for those who could read it."""
        return self.filter(readable_scopes(actor))

    def visible_to(self, actor: Actor) -> Self:
        return self.within_reach_of(actor).filter(is_removed=False)


class GlossaryEntry(Scoped):
    """A term that a person defined. Definitions given in chat are read from their messages, and not copied here."""

    term = models.CharField(max_length=80)
    meaning = models.CharField(max_length=300)
    author = models.ForeignKey(Person, models.CASCADE, related_name="+")
    written_at = models.DateTimeField(auto_now=True)
    is_removed = models.BooleanField(default=False, db_default=False)

    objects = GlossaryEntryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "glossary"
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "channel", "group", "private_to", "term"],
                nulls_distinct=False,
                name="one_entry_per_term_and_scope",
            )
        ]

    def __str__(self) -> str:
        return self.term
