"""The Slack app that each workspace creates for itself."""

import json
from typing import Any
from urllib.parse import urlencode

SCOPES = {
    "app_mentions:read": "hear questions that mention it",
    "canvases:write": "write a research report as a canvas, and delete it when a source goes",
    "channels:history": "read the public channels that it is invited to",
    "channels:join": "join the public channels that an operator picks",
    "channels:read": "follow the names and members of public channels",
    "chat:write": "post and update answers",
    "commands": "offer /lore and the shortcuts in a message's menu",
    "files:read": "read the documents that are shared in its channels",
    "files:write": "send a person the export of their own data",
    "groups:history": "read the private channels that it is invited to",
    "groups:read": "follow the members of those private channels",
    "im:history": "hear direct messages",
    "im:write": "send private answers and conflict cards",
    "reactions:write": "mark what it captured",
    "search:read.public": "add fresh results from Slack's own search of public channels",
    "users:read": "know names and time zones, and who is a guest or has left",
}
JOIN_SCOPE = "channels:join"
AGENT_SCOPES = {"assistant:write": "suggest prompts, and know which channel is being viewed"}

EVENTS = """
    app_home_opened file_change file_deleted
    app_mention app_uninstalled tokens_revoked team_join user_change message.channels message.groups message.im
    member_joined_channel member_left_channel channel_id_changed channel_shared channel_unshared
    channel_archive channel_deleted channel_left channel_rename channel_unarchive
    group_archive group_deleted group_left group_rename group_unarchive
""".split()
AGENT_EVENTS = ["agent_session_stopped", "app_context_changed"]

REMEMBER_SHORTCUT = "remember_this"
SUMMARY_SHORTCUT = "summarise_this"
PROMPTS = [
    {"title": "Catch me up", "message": "What did I miss?"},
    {"title": "What changed?", "message": "What changed this week?"},
    {"title": "My commitments", "message": "What are my open commitments?"},
]


def manifest(*, agent: bool) -> dict[str, Any]:
    """Guests cannot use an app that has the agent view, so a workspace with guests leaves it out."""
    about = "Remembers what your team decided, and answers with the current value and its sources."
    features: dict[str, Any] = {
        "bot_user": {"display_name": "Lore", "always_online": True},
        "app_home": {"home_tab_enabled": True, "messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
        "slash_commands": [
            {"command": "/lore", "description": "Ask Lore", "usage_hint": "a question, or help", "should_escape": True}
        ],
        "shortcuts": [
            {
                "name": "Remember this",
                "type": "message",
                "callback_id": REMEMBER_SHORTCUT,
                "description": "Keep this message as a fact, in its author's name",
            },
            {
                "name": "Summarise this thread",
                "type": "message",
                "callback_id": SUMMARY_SHORTCUT,
                "description": "Its outcome, who does what, and what is still open",
            },
        ],
    }
    if agent:
        features["agent_view"] = {"agent_description": about, "suggested_prompts": PROMPTS}
    return {
        "display_information": {"name": "Lore", "description": about},
        "features": features,
        "oauth_config": {"scopes": {"bot": sorted(SCOPES | (AGENT_SCOPES if agent else {}))}},
        "settings": {
            "socket_mode_enabled": True,
            "org_deploy_enabled": False,
            "token_rotation_enabled": False,
            "interactivity": {"is_enabled": True},
            "event_subscriptions": {"bot_events": sorted(EVENTS + (AGENT_EVENTS if agent else []))},
        },
    }


def creation_link(*, agent: bool) -> str:
    query = {"new_app": 1, "manifest_json": json.dumps(manifest(agent=agent), separators=(",", ":"))}
    return f"https://api.slack.com/apps?{urlencode(query)}"


def missing_scopes(granted: list[str]) -> dict[str, str]:
    """An app that cannot join channels lacks nothing: it can be invited."""
    return {scope: reason for scope, reason in SCOPES.items() if scope not in (*granted, JOIN_SCOPE)}
