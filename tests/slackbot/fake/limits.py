"""Slack's limits on blocks and views. A block or element that is not known here is refused, so add its rules first."""

import json
import re

PING = re.compile(r"<!(?:channel|here|everyone|subteam)|<@[UW]")
BARE_PING = re.compile(r"(?<!\w)@(?:channel|here|everyone)\b")


class Invalid(Exception):
    pass


def need(condition, fault):
    if not condition:
        raise Invalid(fault)


def sized(value, most, what, least=1):
    need(isinstance(value, str | list) and least <= len(value) <= most, f"{what} must be {least} to {most} long")


def check_text(text, most, plain=False):
    need(text.get("type") in (["plain_text"] if plain else ["plain_text", "mrkdwn"]), "wrong type of text")
    sized(text.get("text"), most, "text")


def check_element(element):
    sized(element.get("action_id"), 255, "action_id")
    match element.get("type"):
        case "button":
            check_text(element["text"], 75, plain=True)
            sized(element.get("value", "x"), 2000, "value")
            sized(element.get("url", "x"), 3000, "url")
            need(element.get("style", "primary") in ("primary", "danger"), "unknown style")
            for name, most in {"title": 100, "text": 300, "confirm": 30, "deny": 30}.items():
                if "confirm" in element:
                    check_text(element["confirm"][name], most, plain=name != "text")
        case "static_select":
            sized(element.get("options"), 100, "options")
            need(element.get("initial_option") in [None, *element["options"]], "initial_option is not an option")
            for option in element["options"]:
                check_text(option["text"], 75, plain=True)
                sized(option["value"], 150, "value")
        case "plain_text_input":
            need(element.get("max_length", 0) <= 3000, "max_length is over 3000")
        case other:
            raise Invalid(f"unknown element {other}")


def check_block(block):
    match block.get("type"):
        case "section":
            need("text" in block or block.get("fields"), "an empty section")
            if "text" in block:
                check_text(block["text"], 3000)
            sized(block.get("fields", []), 10, "fields", least=0)
            for each in block.get("fields", []):
                check_text(each, 2000)
            if "accessory" in block:
                check_element(block["accessory"])
        case "header":
            check_text(block["text"], 150, plain=True)
        case "context":
            sized(block.get("elements"), 10, "context")
            for each in block["elements"]:
                check_text(each, 3000)
        case "actions":
            sized(block.get("elements"), 25, "actions")
            for each in block["elements"]:
                check_element(each)
            ids = [each["action_id"] for each in block["elements"]]
            need(len(set(ids)) == len(ids), "an action_id is used twice in one block")
        case "input":
            check_text(block["label"], 2000, plain=True)
            check_element(block["element"])
        case "markdown":
            sized(block.get("text"), 12000, "markdown")
        case other:
            need(other == "divider", f"unknown block {other}")


def check_blocks(blocks, most=50):
    sized(blocks, most, "blocks", least=0)
    for block in blocks:
        sized(block.get("block_id", "x"), 255, "block_id")
        check_block(block)
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    need(len(set(ids)) == len(ids), "a block_id is used twice")
    need(sum(len(b["text"]) for b in blocks if b["type"] == "markdown") <= 12000, "over 12,000 of markdown")


def check_view(view):
    check_blocks(view["blocks"], 100)
    if view["type"] == "modal":
        for name in ("title", *(each for each in ("submit", "close") if each in view)):
            check_text(view[name], 24, plain=True)
        need("submit" in view or all(block["type"] != "input" for block in view["blocks"]), "inputs need a submit")
    sized(view.get("private_metadata", ""), 3000, "private_metadata", least=0)
    sized(view.get("callback_id", ""), 255, "callback_id", least=0)
    need(len(json.dumps(view).encode()) <= 250_000, "the view is over 250 kB")


def objects_in(value):
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects_in(each)


def pings(message):
    """Whether a message would notify anyone."""
    marked = [each for each in objects_in(message.get("blocks", [])) if each.get("type") in ("mrkdwn", "markdown")]
    return bool(PING.search(message.get("text", ""))) or any(
        PING.search(each["text"]) or (not each.get("verbatim") and BARE_PING.search(each["text"])) for each in marked
    )


def shown(message):
    """All the words that a message or view shows."""
    return "\n".join(each["text"] for each in objects_in(message["blocks"]) if isinstance(each.get("text"), str))
