"""The console's Slack screens. Importing a module registers its screens."""

from slackbot.admin import connection, digests, gaps

__all__ = ["connection", "digests", "gaps"]
