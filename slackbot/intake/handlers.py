"""Who handles what Slack sends. A module registers its handlers as it loads; `slackbot.tasks` loads each one.

Handlers run in a job, after the ack and perhaps more than once. Only a modal's opener runs at once.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from memory.access import Actor
from slackbot.client import Slack
from slackbot.markup import Json
from slackbot.outgoing.blocks import Card


@dataclass(frozen=True)
class Interaction:
    """A click, a shortcut or a submitted modal. Anyone who sees a card can click it, so act as `actor`."""

    slack: Slack
    actor: Actor
    value: str
    """The button's value. A modal has that of the button that opened it."""
    fields: dict[str, str]
    """What was entered in a modal, by block_id."""
    payload: Json


EventHandler = Callable[[Slack, Json], None]
InteractionHandler = Callable[[Interaction], Card | None]
Opener = Callable[[Interaction], Json]

EVENT_HANDLERS: dict[str, list[EventHandler]] = defaultdict(list)
INTERACTION_HANDLERS: dict[str, InteractionHandler] = {}
OPENERS: dict[str, Opener] = {}


def on_event(*kinds: str) -> Callable[[EventHandler], EventHandler]:
    """An event may have several handlers. The manifest must subscribe to it."""

    def register(handler: EventHandler) -> EventHandler:
        for kind in kinds:
            EVENT_HANDLERS[kind].append(handler)
        return handler

    return register


def on_interaction(name: str) -> Callable[[InteractionHandler], InteractionHandler]:
    """By action_id, up to any colon, or by callback_id. It runs in a transaction, and takes effect once.

    The card that it returns, or its `InvalidInput`, `NotAllowed` or `NotFound`, is shown to that person alone.
    """

    def register(handler: InteractionHandler) -> InteractionHandler:
        INTERACTION_HANDLERS[name] = handler
        return handler

    return register


def opens_modal(action_id: str) -> Callable[[Opener], Opener]:
    """Returns the view. It has under three seconds, and must write nothing."""

    def register(opener: Opener) -> Opener:
        OPENERS[action_id] = opener
        return opener

    return register
