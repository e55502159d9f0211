"""The card of a summary or a list: lines under headings, each with links to its messages."""

from itertools import groupby

from memory.facts.dismissal import is_dismissable
from research.answering.answer import Answer
from research.reports.report import Report
from slackbot.cards.answers import correct_button, dismissable
from slackbot.outgoing.blocks import Block, Card, context, escape, link, section, sections

MAX_LINKS = 3
# A row with a button takes a block of its own, and a card has 50.
MAX_BUTTONS = 12


def summary_blocks(answer: Answer) -> list[Block]:
    report = Report(answer.lead)
    blocks = []
    facts = [claim.fact for claim in answer.details if claim.fact and is_dismissable(claim.fact)]
    for title, claims in groupby(answer.details, key=lambda claim: claim.section):
        lines = [f"*{escape(title)}*"]
        for claim in claims:
            links = (link(each["permalink"], f"[{report.number_of(each)}]") for each in claim.sources[:MAX_LINKS])
            lines.append(" ".join([f"• {escape(claim.text, 1200)}", *links]))
            if claim.fact and claim.fact in facts[:MAX_BUTTONS]:
                start = 0 if len(lines) == 2 and lines[0].startswith("*") else -1  # with its heading
                blocks += [*sections(lines[:start]), dismissable("\n".join(lines[start:]), claim.fact)]
                lines = []
        blocks += sections(lines)
    return blocks


def summary_card(answer: Answer, blocks: list[Block] | None = None) -> Card:
    """It is withdrawn when any message that the model was shown is edited, quoted or not."""
    heading = escape(answer.lead, 500)
    blocks = [
        section(f"*{heading}*" if answer.details else heading),
        *(summary_blocks(answer) if blocks is None else blocks),
    ]
    blocks += [context(escape(" ".join(answer.notices)))] if answer.notices else []
    return Card(heading, blocks + correct_button(answer)).citing(answer.all_facts, answer.all_messages)
