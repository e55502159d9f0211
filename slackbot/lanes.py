"""The lanes of Slack's jobs, so that no backfill or slow answer holds up an event. The bot runs them, as workers do."""

from memory.work.jobs import Lane
from memory.work.question_queue import MAX_QUESTIONS

EVENTS = Lane("slack-events", threads=4)
# The spare threads run commands, and tell people when the queue of questions is full.
QUESTIONS = Lane("slack-questions", threads=MAX_QUESTIONS + 4)
POSTS = Lane("slack-posts", threads=4)
MESSAGES = Lane("slack-messages", threads=1)
FOLLOW_UPS = Lane("slack-follow-ups", threads=1)
SYNC = Lane("slack-sync", threads=1)
FILES = Lane("slack-files", threads=1)

BOT_LANES = (EVENTS, QUESTIONS, POSTS, MESSAGES, FOLLOW_UPS, SYNC, FILES)
