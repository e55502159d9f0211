"""With `--synthetic` the models read the first copy of the corpus. The other copies get its results, varied."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy as duplicate
from uuid import UUID, uuid4

import numpy as np

from lore_project.benchmark.corpus import BETWEEN_COPIES, channel_id, copy_of, shifted_stamp
from memory.models import Fact, Link, Message, Workspace
from memory.neural.checkpoint import Floats
from memory.search.embedder import Embedder
from memory.work.progress import progress

# An index keeps equal vectors as one, which would make it look smaller and quicker than it is.
SIMILARITY_OF_COPIES = 0.9
chance = np.random.default_rng(0)


def varied(original: Floats) -> Floats:
    noise = chance.standard_normal(len(original), np.float32)
    noise *= (1 - SIMILARITY_OF_COPIES**2) ** 0.5 / np.linalg.norm(noise)
    vector: Floats = SIMILARITY_OF_COPIES * original + noise
    return vector / np.linalg.norm(vector)


class CopyingEmbedder:
    """Embeds each text once, and varies that vector for each repeat."""

    def __init__(self, real: Embedder) -> None:
        self.real, self.name, self.clearance = real, real.name, real.clearance
        self.known: dict[str, Floats] = {}

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        new = [text for text in dict.fromkeys(texts) if text not in self.known]
        fresh = dict(zip(new, self.real.embed(new), strict=True))
        self.known |= fresh
        return [fresh.pop(text) if text in fresh else varied(self.known[text]) for text in texts]


def copy_facts(workspace: Workspace) -> None:
    """Give each later copy the first one's facts, and the links among them."""
    facts = Fact.objects.filter(workspace=workspace, message__isnull=False, vector__isnull=False)
    originals = list(facts.select_related("channel", "message", "proposal"))
    links = list(Link.objects.filter(later__workspace=workspace))
    channels: dict[int, list[int]] = defaultdict(list)
    for pk, slack_id in workspace.channels.filter(slack_id__regex=r"^C[1-9]\d*X").values_list("pk", "slack_id"):
        channels[copy_of(slack_id)[0]].append(pk)
    with progress("Copying facts", len(channels)) as advance:
        for copy, channel_ids in channels.items():
            said = Message.objects.filter(channel__in=channel_ids)
            rows = said.values_list("channel__slack_id", "ts", "pk", "channel")
            messages = {(slack_id, ts): (pk, channel) for slack_id, ts, pk, channel in rows}
            copies = {fact.pk: new for fact in originals if (new := copied_fact(fact, copy, messages))}
            Fact.objects.bulk_create(copies.values(), batch_size=500)
            Link.objects.bulk_create(filter(None, (copied_link(link, copies) for link in links)), batch_size=2000)
            advance(1)


def copied_fact(fact: Fact, copy: int, messages: dict[tuple[str, str], tuple[int, int]]) -> Fact | None:
    """None where the last, partial copy lacks its message."""
    if fact.channel is None or fact.message is None:
        return None
    shift, channel = -copy * BETWEEN_COPIES, channel_id(copy, copy_of(fact.channel.slack_id)[1])
    if (found := messages.get((channel, shifted_stamp(fact.message.ts, shift)))) is None:
        return None
    proposal = messages.get((channel, shifted_stamp(fact.proposal.ts, shift))) if fact.proposal else None
    new = duplicate(fact)
    new.pk, new.anchor, new.said_at = uuid4(), f"{fact.anchor}/{copy}", fact.said_at + shift
    new.message_id, new.channel_id = found
    new.proposal_id = proposal[0] if proposal else None
    new.vector = varied(np.array(fact.vector, np.float32))
    return new


def copied_link(link: Link, copies: dict[UUID, Fact]) -> Link | None:
    if link.earlier_id not in copies or link.later_id not in copies:
        return None
    new = duplicate(link)
    new.pk, new.earlier_id, new.later_id = None, copies[link.earlier_id].pk, copies[link.later_id].pk
    return new
