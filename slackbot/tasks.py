"""Loads every module that registers a job, a handler, a command or a card."""

import slackbot.asking.agent
import slackbot.asking.answering
import slackbot.asking.commands
import slackbot.asking.hearing
import slackbot.asking.remembering
import slackbot.cards.actions
import slackbot.cards.approvals
import slackbot.cards.conflicts
import slackbot.files.canvases
import slackbot.files.reading
import slackbot.guide.brief
import slackbot.guide.catching_up
import slackbot.guide.home
import slackbot.guide.me
import slackbot.guide.unanswered
import slackbot.intake.inbox
import slackbot.joining
import slackbot.outgoing.delivery
import slackbot.outgoing.reactions
import slackbot.outreach.commands
import slackbot.outreach.tasks
import slackbot.reminders.commands
import slackbot.researching.command
import slackbot.sync.events
import slackbot.sync.flood
import slackbot.sync.history
import slackbot.sync.workspace

SCHEDULES = slackbot.outreach.tasks.SCHEDULES
