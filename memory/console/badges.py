"""The sidebar's counts, as the person's open console last showed them.

Counting them is half of a page's time. An open page's socket counts them after each change, so the next page starts
from that count, and its own socket then counts again.
"""

from django.core.cache import cache

from memory.access import Actor

SECONDS_KEPT = 35  # just over the socket's polling interval


def cache_key(actor: Actor) -> str:
    return f"badges:{actor.require_person().pk}"


def recent_badges(actor: Actor) -> dict[str, int]:
    """By the URL of the screen. Empty when the person has had no console open."""
    return dict(cache.get(cache_key(actor), {}))


def keep_badges(actor: Actor, counts: dict[str, int]) -> None:
    cache.set(cache_key(actor), counts, SECONDS_KEPT)


def forget_badges(actor: Actor) -> None:
    cache.delete(cache_key(actor))
