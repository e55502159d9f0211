"""A new version of a document replaces the old one, which is kept and answers again if the new one is deleted."""

import re
from collections.abc import Collection
from pathlib import PurePath

from memory.access import Actor
from memory.audit import audit
from memory.ingest.missing import messages_hide, messages_unhide
from memory.models import Document, Message

NUMBERED = re.compile(r"(?<![a-z])(?:v|ver|version|rev|revision) ?(\d{1,4}(?:\.\d{1,4})*)\b")
MARKS = re.compile(rf"{NUMBERED.pattern}|\(\d{{1,2}}\)|\b(?:copy(?: of)?|draft|final|latest|new|old|revised|updated)\b")
# Two files of one name that share less of their words than this are different documents, such as two READMEs.
MIN_SHARED_WORDS = 0.4
COMPARED_PASSAGES = 2000


def spaced_stem(name: str) -> str:
    return re.sub(r"[_ -]+", " ", PurePath(name).stem.casefold())


def base_name(name: str) -> list[str]:
    """The words of a name without "v2", "final" and the like. Dates stay, as March's minutes do not replace April's."""
    return re.findall(r"\w+", MARKS.sub(" ", spaced_stem(name)))


def words_of(document: Document) -> set[str]:
    passages = document.passages.order_by("at").values_list("terms", flat=True)[:COMPARED_PASSAGES]
    return {term for terms in passages for term in terms if term.isalpha()}


def overlap(a: set[str], b: set[str]) -> float:
    return len(a & b) / max(len(a | b), 1)


def is_later(a: Document, b: Document) -> bool:
    first, second = (NUMBERED.search(spaced_stem(each.name)) for each in (a, b))
    if first and second and first[1] != second[1]:
        return list(map(int, first[1].split("."))) > list(map(int, second[1].split(".")))
    if a.is_dated and b.is_dated and a.at != b.at:
        return a.at > b.at
    return (a.added_at, a.pk) > (b.added_at, b.pk)


def replace_older_version(actor: Actor, document: Document, beside: Collection[str]) -> None:
    """If the channel has another version of this document, hide the older of the two.

    `beside` holds the digests of same-named files that were imported with it, which are different documents.
    """
    current = document.channel.documents.live().filter(replaced_by=None, slot="").exclude(pk=document.pk)
    family = base_name(document.name)
    same_named = [each for each in current.exclude(digest__in=beside) if base_name(each.name) == family]
    words = words_of(document) if same_named else set()
    overlaps = {each: overlap(words, words_of(each)) for each in same_named}
    other = max(overlaps, key=lambda each: overlaps[each], default=None)
    if other is None or overlaps[other] < MIN_SHARED_WORDS:
        return
    old, new = (other, document) if is_later(document, other) else (document, other)
    if new.author and not new.author.is_full_member and new.author != old.author:
        return
    keep_forgotten(old, new)
    old.replaced_by = new
    old.save(update_fields=["replaced_by"])
    messages_hide(actor=actor, channel=old.channel, ids=list(old.passages.values_list("pk", flat=True)))
    audit(actor=actor, event="document.replaced", target=old, by=new.pk)


def keep_forgotten(old: Document, new: Document) -> None:
    """What a person had Lore forget does not come back with the next version."""
    forgotten = old.passages.filter(state=Message.State.FORGOTTEN).values("text")
    new.passages.live().filter(text__in=forgotten).update(state=Message.State.FORGOTTEN, unread=0)


def restore_earlier_versions(actor: Actor, erased: Document) -> None:
    earlier = list(erased.earlier_versions.live().order_by("-at", "-pk"))
    if earlier and not erased.replaced_by_id:
        hidden = earlier[0].passages.filter(state=Message.State.MISSING).values_list("pk", flat=True)
        messages_unhide(actor=actor, channel=erased.channel, ids=list(hidden))
        earlier[0].passages.filter(facts=None).update(unread=0)  # capture had passed them over
        Document.objects.filter(pk=earlier[0].pk).update(replaced_by=None)
    erased.earlier_versions.update(replaced_by=erased.replaced_by_id or (earlier[0].pk if earlier else None))
