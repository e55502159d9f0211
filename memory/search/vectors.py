"""Embed the messages that lack a vector of the current model."""

from django.db import connection, transaction
from django.db.models import Q, QuerySet

from memory.models import Message, Workspace
from memory.models.exposure import exposure_of_channel
from memory.neural.checkpoint import Floats
from memory.search.embedder import Embedder

BATCH = 256


def vector_literal(vector: Floats) -> str:
    return f"[{','.join(['%.5f'] * len(vector))}]" % tuple(vector.tolist())


def unembedded(workspace: Workspace, model: str) -> QuerySet[Message]:
    other = Q(embedded_with__lt=model) | Q(embedded_with__gt=model)  # unlike <>, this can use the index
    return Message.objects.live().filter(other, channel__workspace=workspace)


def embed_batch(workspace: Workspace, embedder: Embedder, waiting: QuerySet[Message]) -> int:
    """Embed some waiting messages, and return how many there were."""
    texts = dict(waiting.values_list("pk", "text")[:BATCH])
    closed = [each for each in workspace.channels.all() if exposure_of_channel(each) > embedder.clearance]
    withheld = set(Message.objects.filter(pk__in=texts, channel__in=closed).values_list("pk", flat=True))
    readable = {pk: text for pk, text in texts.items() if pk not in withheld}
    vectors = dict(zip(readable, embedder.embed(list(readable.values())), strict=True))
    with transaction.atomic(), connection.cursor() as cursor:
        # A message that was edited or erased meanwhile must not get the vector of its old text.
        now = Message.objects.live().filter(pk__in=texts).order_by("pk").select_for_update(no_key=True)
        rows = [row for row in now.values_list("pk", "channel_id", "text") if row[2] == texts[row[0]]]
        Message.objects.filter(pk__in=[pk for pk, _, _ in rows]).update(embedded_with=embedder.name)
        rows = [row for row in rows if row[0] in vectors]
        ids = [pk for pk, _, _ in rows]
        cursor.execute(
            """INSERT INTO memory_embedding (model, message_id, channel_id, vector)
               SELECT %s, * FROM unnest(%s::bigint[], %s::bigint[], %s::halfvec[])
               ON CONFLICT (message_id) DO UPDATE SET model = excluded.model, vector = excluded.vector""",
            [embedder.name, ids, [channel for _, channel, _ in rows], [vector_literal(vectors[pk]) for pk in ids]],
        )
    return len(texts)
