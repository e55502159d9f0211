"""People, channels and membership from an export, which may be older than the one before it.

An export is dated only by its latest message. Of two with the same date either may be the older, so the second can
narrow access and cannot widen it.
"""

from dataclasses import replace

from memory.access import Actor
from memory.audit import audit
from memory.ingest.directory import IncomingPerson, channel_store, members_change, people_store
from memory.models import Channel
from memory.models.documents import LIBRARY
from slackbot.export.layout import ExportedChannel, Layout
from slackbot.export.summary import Summary
from slackbot.models import Export


class Directory:
    def __init__(self, actor: Actor, layout: Layout, summary: Summary) -> None:
        self.actor, self.workspace, self.layout, self.summary = actor, actor.workspace, layout, summary
        self.same_or_later = list(Export.objects.filter(workspace=self.workspace, as_of__gte=layout.as_of))
        known_as_of = self.workspace.directory_as_of
        self.is_outdated = self.workspace.is_connected or bool(known_as_of and layout.as_of < known_as_of)
        self.is_tied = layout.as_of == known_as_of
        self.withheld_access = False

    def store(self, *, is_partial: bool) -> Export:
        layout, workspace = self.layout, self.workspace
        export, _ = Export.objects.update_or_create(
            workspace=workspace,
            fingerprint=layout.fingerprint,
            defaults={
                "as_of": layout.as_of,
                "listed": [each.channel.slack_id for each in layout.channels],
                "lists_all": layout.has_whole_lists and not is_partial,
            },
        )
        if is_partial and not workspace.is_connected:
            self.undo_closing(export)
        self.store_people()
        known = {channel.slack_id: channel for channel in workspace.channels.all()}
        for each in layout.channels:
            self.store_channel(each, known.get(each.channel.slack_id))
        if export.lists_all and not workspace.is_connected:
            self.close_unlisted(export)
        export.save()
        if self.is_outdated:
            source = "Slack" if workspace.is_connected else "a later export"
            self.summary.notices.append(f"People and membership stay as {source} gave them.")
        else:
            workspace.directory_as_of = layout.as_of
        if self.withheld_access:
            self.summary.notices.append(
                "An export with the same latest message was imported before, and this may be the older of the two. "
                "So it gave nobody more access. An export with a later message will."
            )
        return export

    def store_people(self) -> None:
        people = self.layout.people
        if self.is_outdated:  # someone whom only an outdated list names may have left since
            people = [replace(person, is_outsider=True) for person in people]
        elif self.is_tied:
            people = self.no_more_entitled(people)
        people_store(workspace=self.workspace, people=people, overwrite=not self.is_outdated)

    def no_more_entitled(self, people: list[IncomingPerson]) -> list[IncomingPerson]:
        guests = set(self.workspace.people.filter(is_guest=True).values_list("slack_id", flat=True))
        gone = set(self.workspace.people.filter(is_active=False).values_list("slack_id", flat=True))
        narrowed = [
            replace(
                each,
                is_guest=each.is_guest or each.slack_id in guests,
                is_active=each.is_active and each.slack_id not in gone,
            )
            for each in people
        ]
        self.withheld_access |= narrowed != people
        return narrowed

    def store_channel(self, exported: ExportedChannel, known: Channel | None) -> None:
        incoming, members = exported.channel, set(exported.members)
        dates = [each.as_of for each in self.same_or_later if each.speaks_for(incoming.slack_id)]
        is_overtaken = any(as_of > self.layout.as_of for as_of in dates)
        if known and (is_overtaken or self.workspace.is_connected):
            return
        if self.workspace.is_connected:  # it stays closed until Slack says who is in it
            incoming, members = replace(incoming, is_private=True), set()
        elif known and dates:
            incoming = replace(
                incoming,
                is_private=incoming.is_private or known.is_private,
                is_shared=incoming.is_shared or known.is_shared,
            )
            members &= set(known.members.values_list("slack_id", flat=True))
            self.withheld_access |= (incoming, members) != (exported.channel, set(exported.members))
        elif dates and not incoming.is_private:
            incoming = replace(incoming, is_private=True)
            self.summary.closed.append(incoming.name)
            for lacking in self.same_or_later:
                if lacking.lists_all:
                    lacking.closed.append(incoming.slack_id)
                    lacking.save(update_fields=["closed"])
        channel = channel_store(workspace=self.workspace, channel=incoming)
        members_change(actor=self.actor, channel=channel, joined=members, replace=True)

    def close_unlisted(self, export: Export) -> None:
        """A channel that has turned private is simply absent from an export of public channels."""
        listed_later = [each for later in self.same_or_later if later.as_of > export.as_of for each in later.listed]
        still_public = [*export.listed, *listed_later, LIBRARY]
        for channel in self.workspace.channels.filter(is_private=False).exclude(slack_id__in=still_public):
            self.set_private(channel, True)
            export.closed.append(channel.slack_id)
            self.summary.closed.append(channel.name)
        if self.layout.people and not self.is_outdated:
            people = self.workspace.people.filter(is_active=True, is_outsider=False, is_bot=False)
            removed = people.exclude(slack_id__in=[person.slack_id for person in self.layout.people])
            export.deactivated += list(removed.values_list("slack_id", flat=True))
            self.summary.deactivated = removed.update(is_active=False)

    def undo_closing(self, export: Export) -> None:
        """The same export was first imported without `--partial`."""
        others = [each for each in self.same_or_later if each.pk != export.pk]
        for channel in self.workspace.channels.filter(slack_id__in=export.closed):
            if not any(each.speaks_for(channel.slack_id) for each in others):
                self.set_private(channel, False)
                self.summary.notices.append(f"{channel} is open again.")
        if not others:
            self.workspace.people.filter(slack_id__in=export.deactivated).update(is_active=True)
        export.closed, export.deactivated = [], []

    def set_private(self, channel: Channel, is_private: bool) -> None:
        Channel.objects.filter(pk=channel.pk).update(is_private=is_private)
        audit(actor=self.actor, event="channel.closed" if is_private else "channel.reopened", target=channel)
