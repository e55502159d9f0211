"""The list of gaps, for anyone who might fill one."""

import re

from slackbot.asking.replying import reply_privately
from slackbot.asking.request import Request, command
from slackbot.gaps.services import gap_list
from slackbot.models import Gap
from slackbot.outgoing.blocks import Block, Card, button, escape, notice, section

MAX_GAPS = 20


@command("gaps", "gaps", "questions that I could not answer; perhaps you can")
def show_gaps(request: Request, match: re.Match[str]) -> None:
    def row(gap: Gap) -> Block:
        where = escape(f"{gap.author.name} in {gap.channel}" if gap.channel else "you, in private")
        return section(f"{escape(gap.text, 300)} ({where})", button("Answer", "gap_reply", str(gap.pk)))

    blocks = [row(gap) for gap in gap_list(actor=request.actor)[:MAX_GAPS]]
    reply_privately(request, Card("Unanswered questions", blocks) if blocks else notice("No question is waiting."))
