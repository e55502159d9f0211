from django.contrib.postgres.fields import ArrayField
from django.db import models

from memory.models import Message, Workspace


class Export(models.Model):
    """What an imported export covered, and what its gaps took away. Channels and people are named by Slack id."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    fingerprint = models.TextField(help_text="Tells the same export when it is imported again.")
    as_of = models.DateTimeField(help_text="Its latest message.")
    begins = models.DateTimeField(null=True, help_text="From here to `ends` it holds every message.")
    ends = models.DateTimeField(null=True)
    listed = ArrayField(models.TextField(), default=list, help_text="Its channels.")
    lists_all = models.BooleanField(default=False, help_text="A channel that it does not list is not public.")
    whole = ArrayField(models.TextField(), default=list, help_text="The channels that were read with no damage.")
    closed = ArrayField(models.TextField(), default=list)
    deactivated = ArrayField(models.TextField(), default=list)
    lacks = models.ManyToManyField(Message, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "fingerprint"], name="one_row_per_export")]

    def __str__(self) -> str:
        return f"Export of {self.as_of:%Y-%m-%d}"

    def speaks_for(self, channel_slack_id: str) -> bool:
        return self.lists_all or channel_slack_id in self.listed
