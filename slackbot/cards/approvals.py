"""The approval card: where it was asked for, and in each approver's direct messages. All of them follow the row."""

from uuid import UUID

from approvals.approvers import approvers_of
from approvals.display import Shown, summary_of
from approvals.gate import approval_decide, approval_list
from approvals.models import Approval
from slackbot.cards.answers import source_blocks
from slackbot.intake.handlers import Interaction, on_interaction
from slackbot.models import Post
from slackbot.outgoing.blocks import (
    MAX_TEXT,
    Block,
    Card,
    actions,
    button,
    context,
    escape,
    link,
    notice,
    section,
    sections,
)
from slackbot.outgoing.posts import Place, builds, post_add, posts_refresh

APPROVAL = "approval"
MAX_TOLD = 10


def show_approval(approval: Approval, place: Place) -> None:
    key = f"{APPROVAL}:{approval.pk}:{'channel' if place.audience or not place.person else place.person.pk}"
    post_add(key=key, place=place, builder=APPROVAL, arguments={APPROVAL: str(approval.pk)})


def follow_approval(approval: Approval) -> None:
    posts_refresh(
        Post.objects.filter(workspace=approval.workspace, builder=APPROVAL, arguments__approval=str(approval.pk))
    )
    if approval.is_open:
        for person in approvers_of(approval).exclude(pk=approval.asker_id)[:MAX_TOLD]:
            show_approval(approval, Place.direct(person))


@builds(APPROVAL)
def approval_card(post: Post) -> Card | None:
    reader = post.reader
    if (approval := approval_list(reader).filter(pk=post.arguments[APPROVAL]).first()) is None:
        return None
    shown = Shown.to(reader, approval)
    where = f" in #{approval.channel.name}" if approval.channel else ""
    title = escape(f"{approval.asker.name} asks for approval{where}")
    blocks = [section(f":vertical_traffic_light: *{title}*"), *verbatim(approval.request or "The request was deleted.")]
    if approval.action:
        blocks += [
            section(f"*Action*\n{escape(approval.action)}, with these arguments:"),
            *verbatim(approval.shown_arguments),
        ]
    else:
        blocks.append(section("*Action*\nNone: Lore has no tool for this, so approving only records the decision."))
    blocks += sections(map(escape, shown.advice))
    blocks += source_blocks("What Lore knows", shown.sources, reader.zone)
    blocks += [section(f"*{escape(shown.summary)}*"), *verbatim(shown.output)]
    if approval.is_open:
        names = ", ".join(each.name for each in shown.approvers[:MAX_TOLD]) or "nobody, until an operator names someone"
        at = approval.expires_at
        ends = f"<!date^{int(at.timestamp())}^{{date_short_pretty}} at {{time}}|{at:%H:%M} UTC>"
        blocks.append(
            actions(
                button("Approve", "approval_decide:yes", f"approve {approval.pk}", style="primary"),
                button("Reject", "approval_decide:no", f"reject {approval.pk}", style="danger"),
            )
        )
        blocks.append(
            context(f"Approvers: {escape(names)}. Expires {ends}. {link(approval.url, 'Open in the console')}")
        )
    card = Card(f"{title}. {escape(shown.summary)}", blocks)
    return card.citing(approval.facts.all(), approval.messages.all()) if shown.advice or shown.sources else card


def verbatim(text: str) -> list[Block]:
    """All of it, with no markup: what is approved must be what was read."""
    pieces = (text[start : start + MAX_TEXT] for start in range(0, len(text), MAX_TEXT))
    return [{"type": "section", "text": {"type": "plain_text", "text": each, "emoji": False}} for each in pieces]


@on_interaction("approval_decide")
def decide(click: Interaction) -> Card | None:
    """The cards themselves then show the outcome."""
    choice, approval_id = click.value.split(" ")
    approval, is_decided = approval_decide(
        actor=click.actor, approval_id=UUID(approval_id), approve=choice == "approve"
    )
    return None if is_decided else notice(f"Your click changed nothing. {summary_of(approval)}")
