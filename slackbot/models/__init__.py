from slackbot.models.connection import Installation, Presence, RateLimit, Thread
from slackbot.models.exports import Export
from slackbot.models.outreach import Digest, Follow, Home, Interruption, Mute, Nudge
from slackbot.models.traffic import Event, Post, Question, Viewer
from slackbot.models.wishes import Gap, Lead, Reminder

__all__ = [
    "Digest",
    "Event",
    "Export",
    "Follow",
    "Gap",
    "Home",
    "Installation",
    "Interruption",
    "Lead",
    "Mute",
    "Nudge",
    "Post",
    "Presence",
    "Question",
    "RateLimit",
    "Reminder",
    "Thread",
    "Viewer",
]
