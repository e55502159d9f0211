"""A small export, as a mapping of its files."""

import json

from memory.models import Message

DAY = "général/2026-03-02.json"
USERS = [
    {"id": "U1", "team_id": "T1", "name": "ana", "real_name": "Ana Ruiz", "tz": "Europe/Madrid"},
    {"id": "U2", "team_id": "T1", "name": "gus", "real_name": "Gus Oak", "is_restricted": True},
    {"id": "U3", "team_id": "T1", "name": "left", "deleted": True},
    {"id": "U4", "team_id": "T1", "name": "ci", "is_bot": True},
    {"id": "U5", "team_id": "T2", "name": "partner"},
]


def post(second, text, **more):
    return {"type": "message", "user": "U1", "ts": f"17724456{second:02}.000100", "text": text} | more


def files(**changes):
    return {
        "users.json": USERS,
        "channels.json": [{"id": "C1", "name": "général", "members": ["U1", "U2"]}],
        "groups.json": [{"id": "G1", "name": "exec", "members": ["U1"]}],
        "dms.json": [{"id": "D1", "members": ["U1", "U2"]}],
        DAY: [post(1, "café at 10"), post(2, "a reply", thread_ts=post(1, "")["ts"])],
        "exec/2026-03-02.json": [post(3, "secret plan")],
        "D1/2026-03-02.json": [post(4, "just between us")],
    } | changes


def encoded(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def texts():
    return list(Message.objects.live().order_by("at").values_list("text", flat=True))
