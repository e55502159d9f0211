"""Helpful or not, under an answer or a report."""

from uuid import UUID

from memory.errors import NotFound
from research.runs.ratings import run_rate
from research.runs.reply import Reply
from slackbot.intake.handlers import Interaction, on_interaction
from slackbot.outgoing.blocks import MAX_BLOCKS, Card, actions, button, notice

LABELS = {"yes": "Helpful", "no": "Not helpful"}


def with_rating(card: Card, reply: Reply) -> Card:
    if reply.run_id and len(card.blocks) < MAX_BLOCKS:
        buttons = (button(label, f"run_rate:{word}", f"{reply.run_id} {word}") for word, label in LABELS.items())
        card.blocks.append(actions(*buttons))
    return card


@on_interaction("run_rate")
def rate(click: Interaction) -> Card:
    run_id, _, word = click.value.partition(" ")
    try:
        run_rate(actor=click.actor, run_id=UUID(run_id), is_helpful=word == "yes")
    except (NotFound, ValueError):
        raise NotFound("That answer is no longer kept, so it cannot be rated.") from None
    return notice("Thank you. That counts in how Lore scores its answers.")
