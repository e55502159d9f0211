"""Loads every module that registers a job, a handler, a command or a card."""

import slackbot.answers.job
import slackbot.answers.research
import slackbot.asking.agent_view
import slackbot.asking.events
import slackbot.cards.actions
import slackbot.cards.approvals
import slackbot.cards.conflicts
import slackbot.commands.brief
import slackbot.commands.catch_up
import slackbot.commands.digests
import slackbot.commands.gaps
import slackbot.commands.general
import slackbot.commands.me
import slackbot.commands.remember
import slackbot.commands.reminders
import slackbot.delivery.reactions
import slackbot.delivery.send
import slackbot.files.canvases
import slackbot.files.uploads
import slackbot.home
import slackbot.install.channels
import slackbot.intake.inbox
import slackbot.sync.batches
import slackbot.sync.events
import slackbot.sync.history
import slackbot.sync.workspace
import slackbot.timers

SCHEDULES = slackbot.timers.SCHEDULES
