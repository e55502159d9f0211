"""Tell a person, privately, when someone else has replaced what they decided."""

from collections.abc import Collection
from uuid import UUID

from memory.access import Actor, Door
from memory.citations.sources import byline_of, statement_source
from memory.facts.audiences import narrower_of
from memory.facts.remember import replacement_dispute
from memory.facts.selectors import fact_views, parse_id
from memory.models import Fact, Job, Person, Relation, Workspace
from memory.work.jobs import handles, job_add
from research.answering.from_timeline import value_of
from slackbot.cards.answers import source_line
from slackbot.cards.conflicts import just_said, pair_in
from slackbot.delivery.limits import unprompted, was_said_live
from slackbot.intake.handlers import Interaction, on_interaction
from slackbot.models import Post
from slackbot.outgoing.blocks import Card, actions, button, context, escape, notice, section
from slackbot.outgoing.posts import Place, builds, post_add, posts_refresh


def schedule_replacements(workspace: Workspace, fact_ids: Collection[UUID]) -> None:
    replacing = Fact.objects.filter(pk__in=fact_ids, links_to_earlier__relation=Relation.SUPERSEDES)
    for fact in filter(was_said_live, just_said(replacing).distinct()):
        job_add(workspace=workspace, kind="slack.replacements", key=str(fact.pk))


@handles("slack.replacements")
def tell_of_replacement(job: Job) -> None:
    fact_id = parse_id(job.key)
    if (whole := fact_views(actor=Actor.system(job.workspace), fact_ids=[fact_id]).get(fact_id)) is None:
        return
    authors = {
        fact.author_id for fact in whole.chain.facts if fact.author_id and fact.author_id != whole.fact.author_id
    }
    for person in Person.objects.filter(pk__in=authors, is_active=True, is_bot=False).select_related("workspace"):
        # Read as that person, so a change that they cannot see has not happened.
        view = fact_views(actor=Actor.of(person, Door.SLACK), fact_ids=[fact_id]).get(fact_id)
        for step in view.chain.steps if view and view.fact.pk == fact_id else []:
            if view and step.successor is view.step and step.first.author_id == person.pk:
                pair = {"earlier": str(step.first.pk), "later": str(fact_id)}
                key = f"replaced:{person.pk}:{view.fact.anchor}"
                post_add(key=key, place=Place.direct(person), builder="replaced", arguments=pair)


@builds("replaced")
@unprompted
def replacement_card(post: Post) -> Card | None:
    reader = post.reader
    if not (pair := pair_in(post, reader)):
        return None
    earlier, later = pair
    is_as_told = earlier.step.successor is later.step and later.step.successor is None and not later.step.open_rivals
    if not (is_as_told or post.sent_at):
        return None
    title = escape(
        f"{byline_of(later.fact)} replaced what you said: {value_of(earlier.fact)} is now {value_of(later.fact)}."
    )
    blocks = [section(f":arrows_counterclockwise: *{title}*")]
    blocks += [section(source_line(statement_source(view.fact), reader.zone)) for view in (later, earlier)]
    if not is_as_told:
        blocks.append(context("It is now disputed." if later.step.open_rivals else "It has changed again since."))
    elif narrower_of(earlier.fact.scope, later.fact.scope):
        blocks.append(actions(button("Dispute", "replacement_dispute", str(earlier.fact.pk))))
    else:  # nobody is sure to read both, so the form asks what to tell the new value's readers
        blocks.append(actions(button("Dispute", "fact_correct", str(later.fact.pk))))
    return Card(title, blocks).citing([earlier.fact, later.fact])


@on_interaction("replacement_dispute")
def dispute_clicked(click: Interaction) -> Card:
    view = replacement_dispute(actor=click.actor, fact_id=click.value)
    posts_refresh(Post.objects.filter(builder="replaced", person=click.actor.person, facts__in=view.chain.facts))
    return notice("Disputed. Answers show both values until it is settled.")
