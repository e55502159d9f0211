"""The Web API's methods. Each names its scope and its arguments; add one with `@method`."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from tests.slackbot.fake.limits import Invalid, check_blocks, check_view, pings

METHODS = {}


class Refusal(Exception):
    def __init__(self, code, **more):
        self.code, self.more = code, more


@dataclass
class Method:
    run: Callable
    scope: str
    arguments: set


def method(name, scope="", arguments=""):
    def register(run):
        METHODS[name] = Method(run, scope, set(arguments.split()))
        return run

    return register


def paged(team, arguments, field, items):
    cursor = arguments.get("cursor", "")
    if cursor and not cursor.startswith(f"{team.cursor_era}:"):
        raise Refusal("invalid_cursor")
    start = int(cursor.split(":")[1]) if cursor else 0
    end = start + min(int(arguments.get("limit", 100)), team.page_size)
    following = f"{team.cursor_era}:{end}" if end < len(items) else ""
    return {field: items[start:end], "has_more": bool(following), "response_metadata": {"next_cursor": following}}


def conversation(team, arguments, access="", joined=True):
    """`access` is `read` or `history`, whose scope depends on the kind of conversation."""
    channel = team.channels.get(arguments.get("channel") or arguments.get("channel_id"))
    if channel is None or (channel.is_private and team.bot not in channel.members):
        raise Refusal("channel_not_found")
    if access:
        team.need_scope(f"{channel.family}:{access}")
    if joined and team.bot not in channel.members:
        raise Refusal("not_in_channel")
    return channel


def check_message(team, message, is_new=True):
    try:
        check_blocks(message.get("blocks", []))
    except Invalid as fault:
        team.violations.append(f"invalid blocks: {fault}")
        raise Refusal("invalid_blocks") from None
    if not 0 < len(message.get("text", "")) <= 4000:
        team.violations.append("the fallback text is empty, or over 4,000 characters")
        raise Refusal("msg_too_long")
    if pings(message):
        team.violations.append(f"a message pings someone: {message}")
    if is_new and (message.get("unfurl_links"), message.get("unfurl_media")) != (False, False):
        team.violations.append("a message may unfurl")


@method("apps.connections.open")
def connections_open(team, arguments):
    return {"url": f"ws://{team.server.host}/link/{team.key}"}


@method("auth.test")
def auth_test(team, arguments):
    url = f"https://{team.name.lower()}.slack.com/"
    return {"url": url, "team": team.name, "team_id": team.id, "user_id": team.bot, "bot_id": team.bot_id}


@method("bots.info", "users:read", "bot")
def bots_info(team, arguments):
    return {"bot": {"id": arguments["bot"], "app_id": team.app_id}}


@method("users.list", "users:read", "cursor limit")
def users_list(team, arguments):
    return paged(team, arguments, "members", [each for each in team.users.values() if each["team_id"] == team.id])


@method("users.info", "users:read", "user")
def users_info(team, arguments):
    if arguments["user"] not in team.users:
        raise Refusal("user_not_found")
    return {"user": team.users[arguments["user"]]}


def listed(team, arguments, only_joined):
    kinds = {"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}
    families = [kinds[each] for each in arguments.get("types", "public_channel").split(",")]
    for family in families:
        team.need_scope(f"{family}:read")
    channels = [each for each in team.channels.values() if each.family in families]
    shown = [each for each in channels if team.bot in each.members or not (only_joined or each.is_private)]
    return paged(team, arguments, "channels", [each.record(team) for each in shown])


@method("users.conversations", arguments="cursor limit types")
def users_conversations(team, arguments):
    return listed(team, arguments, only_joined=True)


@method("conversations.list", arguments="cursor limit types")
def conversations_list(team, arguments):
    return listed(team, arguments, only_joined=False)


@method("conversations.join", "channels:join", "channel")
def conversations_join(team, arguments):
    channel = conversation(team, arguments, "read", joined=False)
    if channel.is_private:
        raise Refusal("method_not_supported_for_channel_type")
    team.join(channel, team.bot)
    return {"channel": channel.record(team)}


@method("conversations.info", arguments="channel")
def conversations_info(team, arguments):
    return {"channel": conversation(team, arguments, "read", joined=False).record(team)}


@method("conversations.members", arguments="channel cursor limit")
def conversations_members(team, arguments):
    return paged(team, arguments, "members", sorted(conversation(team, arguments, "read", joined=False).members))


@method("conversations.history", arguments="channel cursor limit oldest")
def conversations_history(team, arguments):
    channel, oldest = conversation(team, arguments, "history"), float(arguments.get("oldest", 0))
    top = [each for each in channel.ordered() if "thread_ts" not in each and float(each["ts"]) > oldest]
    reply = paged(team, arguments, "messages", top[::-1])
    return reply | {"messages": [channel.described(each) for each in reply["messages"]]}


@method("conversations.replies", arguments="channel ts cursor limit oldest latest inclusive")
def conversations_replies(team, arguments):
    """With no `oldest`, Slack begins with the latest replies. Its documentation says otherwise, so the fake can too."""
    channel = conversation(team, arguments, "history")
    if (parent := channel.messages.get(arguments["ts"])) is None:
        raise Refusal("thread_not_found")
    bounds = [float(arguments.get("oldest", 0)), float(arguments.get("latest", "inf"))]
    replies = [
        each
        for each in channel.replies(parent["ts"])
        if bounds[0] < float(each["ts"]) < bounds[1] or (arguments.get("inclusive") and float(each["ts"]) in bounds)
    ]
    step = -1 if team.latest_replies_first and "oldest" not in arguments else 1
    reply = paged(team, arguments, "messages", replies[::step])
    return reply | {"messages": [channel.described(parent), *reply["messages"][::step]]}


@method("conversations.open", "im:write", "users")
def conversations_open(team, arguments):
    if team.users[arguments["users"]].get("deleted"):
        raise Refusal("user_disabled")
    return {"channel": {"id": team.direct(arguments["users"]).id}}


@method("chat.postMessage", "chat:write", "channel thread_ts text blocks parse unfurl_links unfurl_media")
def post_message(team, arguments):
    channel = conversation(team, arguments)
    if channel.is_archived:
        raise Refusal("is_archived")
    check_message(team, arguments)
    said = {name: arguments[name] for name in ("text", "blocks", "thread_ts") if name in arguments}
    message = channel.add({"ts": team.stamp(), "user": team.bot, "bot_id": team.bot_id, **said})
    team.posted_at[message["ts"]] = time.perf_counter()
    team.announce(channel, message)
    return {"channel": channel.id, "ts": message["ts"], "message": message}


@method("chat.update", "chat:write", "channel ts text blocks parse")
def update_message(team, arguments):
    message = conversation(team, arguments).messages.get(arguments["ts"])
    if message is None or message.get("bot_id") != team.bot_id:
        raise Refusal("cant_update_message" if message else "message_not_found")
    check_message(team, arguments, is_new=False)
    message |= {"text": arguments["text"], "blocks": arguments["blocks"]}
    return {"ts": message["ts"]}


@method("chat.postEphemeral", "chat:write", "channel user thread_ts text blocks parse")
def post_ephemeral(team, arguments):
    if arguments["user"] not in conversation(team, arguments).members:
        raise Refusal("user_not_in_channel")
    check_message(team, arguments, is_new=False)
    team.ephemerals.append(arguments)
    return {"message_ts": team.stamp()}


def reactions_of(team, arguments):
    message = conversation(team, arguments).messages.get(arguments["timestamp"])
    if message is None or message.get("subtype") == "tombstone":
        raise Refusal("message_not_found")
    return message.setdefault("reactions", []), {"name": arguments["name"], "count": 1, "users": [team.bot]}


@method("reactions.add", "reactions:write", "channel timestamp name")
def reactions_add(team, arguments):
    reactions, ours = reactions_of(team, arguments)
    if ours in reactions:
        raise Refusal("already_reacted")
    reactions.append(ours)
    return {}


@method("reactions.remove", "reactions:write", "channel timestamp name")
def reactions_remove(team, arguments):
    reactions, ours = reactions_of(team, arguments)
    if ours not in reactions:
        raise Refusal("no_reaction")
    reactions.remove(ours)
    return {}


@method("views.open", arguments="trigger_id view")
def views_open(team, arguments):
    if (issued := team.triggers.pop(arguments["trigger_id"], None)) is None:
        raise Refusal("exchanged_trigger_id")
    if time.time() - issued > 3:
        raise Refusal("expired_trigger_id")
    try:
        check_view(arguments["view"])
    except Invalid as fault:
        team.violations.append(f"invalid view: {fault}")
        raise Refusal("invalid_arguments") from None
    team.views.append(arguments["view"])
    return {"view": arguments["view"] | {"id": f"V{len(team.views)}"}}


@method("agents.sessions.setStatus", "chat:write", "channel_id thread_ts status")
def set_session_status(team, arguments):
    conversation(team, arguments)
    if not arguments.get("thread_ts"):
        raise Refusal("thread_ts_required")
    if arguments["status"] not in ("processing", "active", "suspended", "closed"):
        raise Refusal("invalid_arguments")
    team.statuses.append(arguments["status"])
    return {}


@method("assistant.threads.setStatus", "chat:write", "channel_id thread_ts status")
def set_legacy_status(team, arguments):
    conversation(team, arguments)
    team.statuses.append(arguments["status"])
    return {}


@method("assistant.threads.setSuggestedPrompts", "assistant:write", "channel_id thread_ts prompts")
def set_prompts(team, arguments):
    conversation(team, arguments)
    if len(arguments["prompts"]) > 4:
        raise Refusal("invalid_arguments")
    team.prompts.append(arguments)
    return {}
