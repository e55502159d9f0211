"""The cards and clicks of **Ask them**."""

from memory.access import Actor
from memory.citations.sources import statement_source
from memory.facts.selectors import fact_views, parse_id
from slackbot.asking.request import Request
from slackbot.cards.answers import fact_buttons, remembered_card, source_line
from slackbot.delivery.limits import unprompted
from slackbot.gaps.services import gap_answer, gap_note, gap_pass_on, gap_to_answer, lead_for
from slackbot.intake.handlers import Interaction, on_interaction, opens_modal
from slackbot.models import Gap, Post, Question
from slackbot.outgoing.blocks import (
    Block,
    Card,
    actions,
    button,
    context,
    escape,
    link,
    modal,
    notice,
    quote,
    section,
    text_input,
)
from slackbot.outgoing.posts import builds

OFFER_NOTE = "Nothing is sent until the asker clicks. They then see the question, and I remember it with their answer."


def offer_to_ask(card: Card, request: Request, actor: Actor, text: str) -> None:
    """Keep the question as a gap, and add to its card the people who might know."""
    if request.is_public and actor.audience is None:  # the second look, for a fuller answer
        return
    gap = gap_note(actor=actor, question=request.question, text=text, link=request.permalink)
    if leads := list(gap.leads.select_related("person", "message__channel").order_by("pk")):
        names = ", ".join(link(lead.message.permalink, lead.person.name) for lead in leads)
        offer = section(
            f"{names} {'have' if leads[1:] else 'has'} talked about this.", button("Ask them", "gap_ask", str(gap.pk))
        )
        card.blocks += [offer, context(OFFER_NOTE)]
        card.citing(messages=[lead.message for lead in leads])


@on_interaction("gap_ask")
def ask_clicked(click: Interaction) -> Card:
    names = ", ".join(person.name for person in gap_pass_on(actor=click.actor, gap_id=int(click.value)))
    return notice(f"I am asking {names}, unless they have muted me. I will message you when there is an answer.")


@builds("gap_question")
@unprompted
def question_card(post: Post) -> Card | None:
    if (lead := lead_for(post.reader, post.arguments["gap"])) is None:
        return None
    gap = lead.gap
    title = escape(f"{lead.gap.author.name} asks, and you may know:")
    card = Card(f"{title} {escape(gap.text, 300)}", [section(f":raising_hand: *{title}*\n{quote(gap.text, 2000)}")])
    if gap.answer_id:
        card.blocks.append(context("This has been answered. Thank you."))
        return card if post.sent_at else None
    note = f"Click Answer, or reply in this thread. I will keep your answer for those who can read {lead.channel}."
    card.blocks += [actions(button("Answer", "gap_reply", str(gap.pk), style="primary")), context(escape(note))]
    return card


@opens_modal("gap_reply")
def open_answer_form(click: Interaction) -> Block:
    gap, _ = gap_to_answer(click.actor, int(click.value))
    blocks = [section(quote(gap.text, 2000)), text_input("answer", "Your answer, in a sentence")]
    return modal("Answer", blocks, callback_id="gap_answer", submit="Remember")


@on_interaction("gap_answer")
def answer_submitted(form: Interaction) -> Card:
    view = gap_answer(actor=form.actor, gap_id=int(form.value), text=form.fields.get("answer", ""))
    return remembered_card(view, form.actor.zone)


def answer_in_thread(request: Request, markup: str) -> Card | None:
    """A reply under a question that Lore passed on answers it, unless it asks something back."""
    question = request.question
    if question.surface != Question.Surface.DIRECT or not question.thread_ts or markup.rstrip().endswith("?"):
        return None
    post = Post.objects.filter(builder="gap_question", person=question.asker, ts=question.thread_ts).first()
    if post is None or not Gap.objects.filter(pk=post.arguments["gap"], answer=None).exists():
        return None
    view = gap_answer(actor=request.actor, gap_id=post.arguments["gap"], text=request.readable(markup))
    Question.objects.filter(pk=question.pk).update(remembered=Gap.objects.get(pk=post.arguments["gap"]).answer)
    return remembered_card(view, request.actor.zone)


@builds("gap_answer")
def answered_card(post: Post) -> Card | None:
    reader = post.reader
    fact_id = parse_id(post.arguments["fact"])
    gap = Gap.objects.visible_to(reader).filter(pk=post.arguments["gap"]).first()
    if not (gap and (view := fact_views(actor=reader, fact_ids=[fact_id]).get(fact_id))):
        return None
    fact = next(each for each in view.step.facts if each.pk == fact_id)
    blocks = [section(f"*Your question has an answer.*\n{quote(gap.text)}")]
    blocks += [section(source_line(statement_source(fact), reader.zone, 2000)), fact_buttons(fact)]
    return Card("Your question has an answer.", blocks).citing([fact])
