"""Files. Their text is kept as passages, which are `Message` rows, so one filter, search and erasure serve both."""

from pathlib import PurePath
from typing import Self

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models

from memory.access import Actor, Door
from memory.models.directory import Channel, Person, Role
from memory.text.sections import SEPARATOR

TOPICS = ("topic", "purpose")
"""The slots of the documents that hold what a channel says of itself."""

LIBRARY = "LIBRARY"
"""The `slack_id` of the public channel that holds a whole workspace's documents. Slack does not have that channel."""


class DocumentQuerySet(models.QuerySet["Document"]):
    def live(self) -> Self:
        return self.filter(is_erased=False)

    def files(self) -> Self:
        return self.exclude(slot__in=TOPICS)

    def visible_to(self, actor: Actor) -> Self:
        return self.live().filter(channel__in=Channel.objects.visible_to(actor).values("pk"))


class Document(models.Model):
    class Dating(models.TextChoices):
        GIVEN = "given", "given when it was added"
        OWN = "own", "the document's own"
        SHARED = "shared", "when it was shared in Slack"
        NONE = "none", "none"

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="documents")
    name = models.TextField()
    digest = models.TextField(help_text="The SHA-256 of the file. Its bytes are not kept.")
    pages = models.PositiveIntegerField()
    author = models.ForeignKey(Person, models.PROTECT, null=True, related_name="documents", verbose_name="shared by")
    at = models.DateTimeField("date", help_text="When what it says was said. With no date, when it was added.")
    dating = models.TextField(choices=Dating, default=Dating.NONE, help_text="Where its date comes from.")
    added_at = models.DateTimeField(help_text="When it was shared or imported. Retention counts from here.")
    replaced_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="earlier_versions")
    slot = models.TextField(blank=True, default="", help_text="`topic`, `purpose`, or the id of a canvas.")
    notices = ArrayField(models.TextField(), default=list, help_text="What was left out of it.")
    link = models.TextField(blank=True, help_text="Where Slack shows it.")
    is_imported = models.BooleanField(default=False, help_text="It stays when the last of its shares is deleted.")
    is_erased = models.BooleanField(default=False)

    objects = DocumentQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["channel", "digest"], condition=~models.Q(digest=""), name="one_per_file")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_unwitnessed(self) -> bool:
        """Someone other than a reviewer uploaded it, and no channel saw it shared."""
        is_upload = self.is_imported and not (self.link or self.slot)
        return is_upload and self.author is not None and not Actor.of(self.author, Door.SYSTEM).has_role(Role.REVIEWER)

    def stamp(self, position: int) -> str:
        """The `ts` of a passage. Slack's timestamps have six decimals, so the two cannot collide."""
        return f"{self.pk}.{position:09}"

    @property
    def is_dated(self) -> bool:
        """One with no date replaces nothing that was said in chat."""
        return self.dating != Document.Dating.NONE

    @property
    def remarks(self) -> list[str]:
        """What whoever adds it should hear: what was left out, and what it did to another version."""
        replaced = [f"It replaces the earlier {each.name}." for each in self.earlier_versions.live()]
        later = [f"The later {self.replaced_by.name} answers in its place."] if self.replaced_by else []
        return [*self.notices, *replaced, *later]

    def citation_label(self, section: str, page: int | None) -> str:
        """The file, section and page of a passage, as a citation names them. Not every format has pages."""
        suffix = "" if self.slot else PurePath(self.name).suffix.lower()
        has_pages = suffix in (".pdf", ".docx", ".pptx") or (self.pages > 1 and not suffix.startswith(".xls"))
        number = f"{'slide' if suffix == '.pptx' else 'page'} {page}" if has_pages else ""
        return ", ".join(filter(None, (self.name, SEPARATOR.join(section.split(SEPARATOR)[-2:]), number)))

    @property
    def permalink(self) -> str:
        return self.link or f"{settings.LORE_PUBLIC_URL}/console/documents/{self.pk}/"


class Share(models.Model):
    """One posting of a file in Slack."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="shares")
    file_id = models.TextField(db_index=True)
    message = models.ForeignKey("Message", models.CASCADE, related_name="shares")
    link = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "file_id"], name="one_share_per_file")]

    def __str__(self) -> str:
        return self.file_id
