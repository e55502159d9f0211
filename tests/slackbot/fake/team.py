"""One Slack workspace with Lore's app installed from its manifest, and what people do in it.

Each action changes the workspace and sends the events that Slack would: only those that the manifest subscribes to,
and only from conversations that the bot is in.
"""

import threading
import time
from collections import defaultdict, deque
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

from slackbot.manifest import manifest
from tests.slackbot.fake.limits import objects_in
from tests.slackbot.fake.methods import Refusal

CHANNEL_TYPES = {"channels": "channel", "groups": "group", "im": "im", "mpim": "mpim"}


@dataclass(eq=False)
class Conversation:
    id: str
    name: str
    members: set
    family: str = "channels"
    is_shared: bool = False
    is_org_shared: bool = False
    is_archived: bool = False
    messages: dict = field(default_factory=dict)
    about: dict = field(default_factory=dict)

    @property
    def is_private(self):
        return self.family != "channels"

    def record(self, team):
        flags = {"is_private": self.is_private, "is_im": self.family == "im", "is_mpim": self.family == "mpim"}
        flags |= {"is_ext_shared": self.is_shared, "is_org_shared": self.is_org_shared, "is_archived": self.is_archived}
        return {"id": self.id, "name": self.name, "is_member": team.bot in self.members} | flags | self.about

    def add(self, message):
        return self.messages.setdefault(message["ts"], {"type": "message"} | message)

    def ordered(self):
        return sorted(self.messages.copy().values(), key=lambda message: float(message["ts"]))

    def replies(self, ts):
        return [each for each in self.ordered() if each.get("thread_ts") == ts]

    def described(self, message):
        if not (replies := self.replies(message["ts"])):
            return message
        return message | {"thread_ts": message["ts"], "reply_count": len(replies), "latest_reply": replies[-1]["ts"]}


class Team:
    def __init__(self, server, name, key, agent=True):
        self.server, self.name, self.key, self.id = server, name, key, f"T{name.upper()}"
        self.bot_token, self.app_token = f"xoxb-fake-bot-{key}", f"xapp-1-A{key}-fake-app"
        self.app_id, self.latest_replies_first = f"A{key}", True
        self.bot, self.bot_id, self.is_installed = "ULORE", "BLORE", True
        self.scopes = manifest(agent=agent)["oauth_config"]["scopes"]["bot"]
        self.subscribed = manifest(agent=agent)["settings"]["event_subscriptions"]["bot_events"]
        self.lock, self.serial, self.last_stamp = threading.RLock(), count(1), 0
        self.users, self.channels, self.triggers, self.response_urls = {}, {}, {}, {}
        self.sockets, self.connections, self.deliveries, self.is_heard = [], 0, [], True
        self.page_size, self.cursor_era, self.faults, self.limited_until = 1000, 1, defaultdict(deque), {}
        # What Lore did. A violation is something that real Slack would allow or refuse, and that Lore must never do.
        self.calls, self.violations, self.ack_seconds, self.posted_at = [], [], [], {}
        self.ephemerals, self.views, self.statuses, self.prompts = [], [], [], []
        self.files, self.homes, self.streams = {}, {}, set()
        self.user("Lore", is_bot=True)

    # Faults

    def fail(self, method, *faults):
        """What the next calls meet: None, 429, 500, an error code, or "lost" for work done with no reply."""
        self.faults[method].extend(faults)

    def next_fault(self, method):
        return self.faults[method].popleft() if self.faults[method] else None

    def wait_for(self, method, fault):
        if time.time() < self.limited_until.get(method, 0):
            self.violations.append(f"{method} was called before its Retry-After had passed")
        elif fault == 429:
            self.limited_until[method] = time.time() + 1
        else:
            return ""
        return "1"

    def need_scope(self, scope):
        if scope not in self.scopes:
            raise Refusal("missing_scope", needed=scope)

    def disconnect(self, reason=""):
        self.server.run(self.server.disconnect(self, reason)).result()

    @contextmanager
    def unheard(self):
        """Things happen and no event tells of them, as while Lore is down."""
        self.is_heard = False
        yield
        self.is_heard = True

    # Events

    def stamp(self, days_ago=0):
        with self.lock:
            self.last_stamp = max(time.time(), self.last_stamp + 1e-5)
            return f"{self.last_stamp - days_ago * 86400:.6f}"

    def send(self, kind, payload):
        if self.is_heard:
            self.deliveries.append(self.server.run(self.server.deliver(self, kind, payload)))

    def emit(self, event, subscription=None, event_id=None):
        """Returns the event's id. Passing that in sends a repeat."""
        event_id = event_id or f"Ev{self.key}N{next(self.serial)}"
        if (subscription or event["type"]) in self.subscribed:
            body = {"type": "event_callback", "team_id": self.id, "api_app_id": self.app_id, "event_id": event_id}
            body |= {"event_time": int(time.time()), "event": {"event_ts": self.stamp()} | event}
            self.send("events_api", body | {"authorizations": [{"team_id": self.id, "user_id": self.bot}]})
        return event_id

    def announce(self, channel, message, event_id=None):
        if self.bot not in channel.members:
            return None
        place = {"type": "message", "channel": channel.id, "channel_type": CHANNEL_TYPES[channel.family]}
        return self.emit(message | place, f"message.{channel.family}", event_id)

    def announce_mention(self, channel, message, event_id=None):
        if f"<@{self.bot}>" not in message["text"] or self.bot not in channel.members or channel.family == "im":
            return None
        return self.emit(message | {"type": "app_mention", "channel": channel.id}, event_id=event_id)

    def acks(self):
        """Wait until everything that was sent is acked or given up on."""
        deliveries, self.deliveries = self.deliveries, []
        return [each.result() for each in deliveries]

    # People and channels

    def user(self, name, **more):
        handle = name.split()[0].lower()
        record = {"id": f"U{handle.upper()}", "team_id": self.id, "name": handle, "profile": {"real_name": name}}
        self.users[record["id"]] = record | {"tz": "UTC"} | more
        return record["id"]

    def change_user(self, user, **changes):
        self.users[user] |= changes
        self.emit({"type": "user_change", "user": dict(self.users[user])})

    def channel(self, name, members, **more):
        channel = self.channels[f"C{name.upper()}"] = Conversation(f"C{name.upper()}", name, set(members), **more)
        return channel

    def direct(self, user):
        return self.channels.setdefault(f"D{user}", Conversation(f"D{user}", "", {user, self.bot}, "im"))

    def join(self, channel, user):
        channel.members.add(user)
        if self.bot in channel.members:
            self.emit({"type": "member_joined_channel", "user": user, "channel": channel.id, "channel_type": "C"})

    def leave(self, channel, user):
        channel.members.discard(user)
        if user == self.bot:
            self.emit({"type": "group_left" if channel.is_private else "channel_left", "channel": channel.id})
        elif self.bot in channel.members:
            self.emit({"type": "member_left_channel", "user": user, "channel": channel.id, "channel_type": "C"})

    # Messages

    def say(self, channel, user, text, thread=None, days_ago=0, **more):
        message = {"ts": self.stamp(days_ago), "user": user, "text": text.replace("@Lore", f"<@{self.bot}>")} | more
        message = channel.add(message | ({"thread_ts": thread.get("thread_ts", thread["ts"])} if thread else {}))
        self.announce(channel, message)
        self.announce_mention(channel, message)
        return message

    def edit(self, channel, message, text=None):
        """With no text, it is a change that is no edit, such as an unfurl."""
        before = dict(message)
        if text is not None:
            message |= {"text": text.replace("@Lore", f"<@{self.bot}>"), "edited": {"ts": self.stamp()}}
        change = {"subtype": "message_changed", "ts": self.stamp(), "previous_message": before}
        self.announce(channel, change | {"message": dict(message)})
        self.announce_mention(channel, message)

    def delete(self, channel, message):
        before, ts = channel.messages.pop(message["ts"]), message["ts"]
        if channel.replies(ts):
            stone = {"ts": ts, "subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted."}
            change = {"subtype": "message_changed", "message": channel.add(stone)}
        else:
            change = {"subtype": "message_deleted", "deleted_ts": ts}
        self.announce(channel, change | {"ts": self.stamp(), "previous_message": before})

    # Commands, shortcuts and clicks

    def handles(self, channel, user):
        key = f"{self.key}.{next(self.serial)}.trigger"
        self.triggers[key] = time.time()
        self.response_urls[key] = {"user": user, "channel": channel.id, "uses": 0, "expires": time.time() + 1800}
        return {"trigger_id": key, "response_url": f"http://{self.server.host}/respond/{self.key}/{key}"}

    def command(self, channel, user, text):
        said = {"command": "/lore", "text": text, "user_id": user, "channel_id": channel.id, "team_id": self.id}
        self.send("slash_commands", said | self.handles(channel, user))

    def interact(self, channel, user, payload):
        who = {"team": {"id": self.id}, "user": {"id": user}, "channel": {"id": channel.id}}
        self.send("interactive", who | self.handles(channel, user) | payload)

    def shortcut(self, channel, user, message, callback_id):
        self.interact(channel, user, {"type": "message_action", "callback_id": callback_id, "message": dict(message)})

    def click(self, channel, user, card, label):
        (button,) = (each for each in buttons(card) if each["text"]["text"] == label)
        self.interact(channel, user, {"type": "block_actions", "actions": [button], "message": dict(card)})

    def submit(self, user, view, **values):
        state = {name: {name: {"type": "plain_text_input", "value": value}} for name, value in values.items()}
        for block in view["blocks"]:
            if (select := block.get("element", {})).get("type") == "static_select":
                chosen = [each for each in select["options"] if each["value"] == values.get(block["block_id"])]
                picked = {"type": "static_select", "selected_option": (chosen or [select["initial_option"]])[0]}
                state[block["block_id"]] = {select["action_id"]: picked}
        who = {"team": {"id": self.id}, "user": {"id": user}, "trigger_id": f"{self.key}.{next(self.serial)}.trigger"}
        self.send("interactive", who | {"type": "view_submission", "view": view | {"state": {"values": state}}})

    # What Lore did

    def posts(self, channel, thread=None):
        """Lore's messages in a conversation, or in one of its threads."""
        messages = channel.replies(thread["ts"]) if thread else channel.ordered()
        return [each for each in messages if each.get("bot_id") == self.bot_id]

    def called(self, method):
        return [arguments for name, arguments in self.calls if name == method]


def buttons(card):
    return [each for each in objects_in(card["blocks"]) if each.get("type") == "button"]


def reactions(message):
    return [each["name"] for each in message.get("reactions", [])]
