"""A report in Slack: a canvas that only its audience can open, or else a message."""

from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from memory.access import Actor
from memory.models import Job, Workspace
from memory.work.jobs import RetryLater, handles
from research.reports.report import Report
from research.routes.agents import DISSENT
from research.runs.reply import Reply
from slackbot import lanes
from slackbot.client import Slack, SlackRefused, SlackUnavailable
from slackbot.markup import string
from slackbot.models import Post
from slackbot.outgoing.blocks import Card, context, escape, link, section, sections
from slackbot.outgoing.posts import builds, canvas_release, schedule_canvas

SCOPE = "canvases:write"
BUILDER = "report"
# Far longer than it takes to share a canvas and record its post.
UNCLAIMED_AFTER = timedelta(minutes=5)


def canvas_share(slack: Slack, reader: Actor, report: Report) -> str:
    """The canvas's id, or nothing where none can be made and shared. A channel tab would let anyone edit it."""
    if SCOPE not in slack.installation.scopes or not report.sources:
        return ""
    canvas = ""
    with suppress(SlackRefused, SlackUnavailable, RetryLater):
        content = {"type": "markdown", "markdown": report.markdown()}
        canvas = string(slack.call("canvases.create", title=report.title, document_content=content).get("canvas_id"))
        schedule_canvas(slack.workspace, canvas, at=timezone.now() + UNCLAIMED_AFTER)
        if reader.audience:
            audience = {"channel_ids": [reader.audience.slack_id]}
        else:
            audience = {"user_ids": [reader.require_person().slack_id]}
        slack.call("canvases.access.set", canvas_id=canvas, access_level="read", **audience)
        return canvas
    if canvas:
        schedule_canvas(slack.workspace, canvas)
    return ""


def canvas_url(workspace: Workspace, canvas: str) -> str:
    return f"https://{workspace.domain or 'slack.com'}/docs/{workspace.slack_id}/{canvas}"


def report_card(reply: Reply, report: Report, reader: Actor, canvas: str) -> Card:
    blocks = [section(f"*{escape(reply.headline)}*")]
    if canvas:
        blocks += sections(f"Dissent from {escape(line.text, 500)}" for line in report.sections.get(DISSENT, []))
        url = canvas_url(reader.workspace, canvas)
        blocks.append(section(f"{link(url, 'Open the report')}, with its timeline and sources."))
    for title, lines in {} if canvas else report.sections.items():
        cited = (
            " ".join([f"• {escape(line.text)}", *(link(report.link(n), f"[{n}]") for n in line.cites)])
            for line in lines
        )
        blocks += sections([f"*{title}*", *cited])
    if reply.notices:
        blocks.append(context(escape(" ".join(reply.notices))))
    return Card(escape(reply.headline), blocks).citing_answer(reply)


@builds(BUILDER)
def withdraw_report(post: Post) -> None:
    canvas_release(post)


@handles("slack.canvas", lanes.FOLLOW_UPS)
def run_canvas(job: Job) -> None:
    """Delete a canvas that no post holds: its report was withdrawn, or a crash came before there was one."""
    is_held = Post.objects.filter(workspace=job.workspace, builder=BUILDER, arguments__canvas=job.key).exists()
    if not is_held and (slack := Slack.of(job.workspace)):
        try:
            slack.call("canvases.delete", canvas_id=job.key)
        except SlackRefused as refusal:
            if refusal.code not in ("canvas_not_found", "canvas_deleted"):
                raise
