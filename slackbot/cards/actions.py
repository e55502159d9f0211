"""Confirm, Correct, Dismiss and Forget. A button holds only ids: the rights are those of whoever clicks."""

from contextlib import suppress
from uuid import UUID

from memory.access import Actor
from memory.capture.passages import collapse_spaces
from memory.errors import NotFound
from memory.facts.audiences import audience_choices
from memory.facts.dismissal import dismissal_undo, fact_dismiss
from memory.facts.lifecycle import fact_confirm, fact_forget
from memory.facts.permissions import may_correct
from memory.facts.quotations import quotation_remember
from memory.facts.selectors import fact_get
from memory.models import Message
from memory.timeline.chain import Step
from memory.timeline.selectors import FactView
from research.models import Run
from research.runs.corrections import (
    basis_of,
    correct_or_dispute,
    correctable_sources,
    outcome_of,
    run_correct,
    run_get,
    unstored_step,
)
from slackbot.intake.handlers import Interaction, on_interaction, opens_modal
from slackbot.outgoing.blocks import (
    Block,
    Card,
    actions,
    button,
    context,
    modal,
    notice,
    quote,
    section,
    select_input,
    text_input,
)

DISPUTE_NOTE = "Only its author, its owner or a reviewer can correct this. Your value will open a conflict with it."
NOT_FROM_MEMORY = "This answer rests on nothing in my memory. Write a whole sentence, and I will remember it here."


def uncaptured_statement(click: Interaction) -> tuple[Message, str] | None:
    """The message and its words behind an answer whose statement capture has not stored.

    The button's value is then `FACT_ID MESSAGE_ID START END`. Older cards lack the last two.
    """
    numbers = [int(each) for each in click.value.split(" ")[1:]]
    if not numbers:
        return None
    message_id, *span = numbers
    messages = Message.objects.visible_to(click.actor).filter(pk=message_id)
    message = (messages if span else messages.filter(facts=None)).first()
    if message is None:
        return None
    return message, collapse_spaces(message.text)[slice(*span)] if span else ""


def fact_clicked(click: Interaction) -> FactView:
    if said := uncaptured_statement(click):
        return quotation_remember(actor=click.actor, message=said[0], quote=said[1])
    try:
        return fact_get(actor=click.actor, fact_id=click.value.split(" ")[0])
    except NotFound:
        raise NotFound("There is no such fact. It may have been forgotten or deleted.") from None


@on_interaction("fact_confirm")
def confirm(click: Interaction) -> Card:
    fact_confirm(actor=click.actor, fact_id=fact_clicked(click).fact.pk)
    return notice("Confirmed. Thank you.")


@on_interaction("fact_forget")
def forget(click: Interaction) -> Card:
    view = fact_clicked(click)
    if len(fact_forget(actor=click.actor, fact_id=view.fact.pk)) < len(view.step.facts):
        return notice("I forgot your statement of it. Others have said the same, and that still stands.")
    return notice("Forgotten. A reviewer can restore it in the console.")


@opens_modal("fact_correct")
def open_correction(click: Interaction) -> Block:
    step = unstored_step(said[0]) if (said := uncaptured_statement(click)) else fact_clicked(click).step
    about = [section(quote(step.first.text)), audience_input(step)]
    return correction_form("fact", about, "fact_correction", may_correct(click.actor, step))


def audience_input(step: Step) -> Block:
    return select_input("scope", "Who will read it", dict(audience_choices(step)))


def correction_form(what: str, about: list[Block], callback_id: str, is_correction: bool) -> Block:
    blocks = [*about, *([] if is_correction else [context(DISPUTE_NOTE)])]
    blocks += [text_input("value", "The new value"), text_input("reason", "Why", optional=not is_correction)]
    verb = "Correct" if is_correction else "Dispute"
    return modal(f"{verb} this {what}", blocks, callback_id=callback_id, submit=verb)


@on_interaction("fact_correction")
def correct(form: Interaction) -> Card:
    value, reason, scope = (form.fields.get(name, "") for name in ("value", "reason", "scope"))
    fact = correct_or_dispute(form.actor, fact_clicked(form).step, value, reason, scope).fact
    return notice(outcome_of(fact)).citing([fact])


@opens_modal("answer_correct")
def open_answer_correction(click: Interaction) -> Block:
    run = run_get(actor=click.actor, run_id=UUID(click.value))
    about = [section(quote(run.answer["headline"]))]
    sources = correctable_sources(run)
    if (basis := basis_of(click.actor, run)) is None:
        blocks = [*about, context(NOT_FROM_MEMORY), text_input("value", "What is right")]
        return modal("Correct this answer", blocks, callback_id="answer_correction", submit="Remember")
    step = basis.step(click.actor)
    about.append(source_input(click.actor, run) if len(sources) > 1 else audience_input(step))
    return correction_form("answer", about, "answer_correction", may_correct(click.actor, step))


def source_input(actor: Actor, run: Run) -> Block:
    """Each source has audiences of its own, so one choice settles both."""
    choices = {}
    for index, source in correctable_sources(run).items():
        with suppress(NotFound):
            basis = basis_of(actor, run, index)
            words = source.get("quote") or source["text"]
            for scope, label in audience_choices(basis.step(actor)) if basis else []:
                choices[f"{index} {scope}"] = f"{label} · {source['author']}: {words}"
    return select_input("citation", "Who will read it, and which source is wrong?", choices)


@on_interaction("answer_correction")
def correct_answer(form: Interaction) -> Card:
    value, reason, scope = (form.fields.get(name, "") for name in ("value", "reason", "scope"))
    index, _, its_scope = form.fields.get("citation", "").partition(" ")
    citation = int(index) if index.isdecimal() else None
    run_id = UUID(form.value)
    view = run_correct(
        actor=form.actor, run_id=run_id, value=value, reason=reason, citation=citation, scope=its_scope or scope
    )
    return notice(outcome_of(view.fact)).citing([view.fact])


@on_interaction("fact_dismiss")
def dismiss(click: Interaction) -> Card:
    facts = fact_dismiss(actor=click.actor, fact_id=click.value)
    card = notice("Dismissed. Its message stays searchable.")
    card.blocks.append(actions(button("Undo", "fact_undismiss", " ".join(str(fact.pk) for fact in facts[:50]))))
    return card


@on_interaction("fact_undismiss")
def undismiss(click: Interaction) -> Card:
    for fact_id in click.value.split():
        dismissal_undo(actor=click.actor, fact_id=fact_id)
    return notice("It is back.")
