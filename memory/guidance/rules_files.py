"""Turn a rules file (AGENTS.md, CLAUDE.md, .cursorrules, a .mdc rule) into proposals: one for each rule in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePath
from textwrap import dedent, shorten

from django.db import transaction
from django.utils.text import slugify
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from memory.access import Actor
from memory.errors import InvalidInput
from memory.facts.remember import MAX_CHARACTERS, require_scope
from memory.guidance.drafts import EntryDraft
from memory.guidance.entries import entry_propose
from memory.guidance.selectors import entries_in_force
from memory.models import Fact
from memory.models.scoped import Scope
from memory.screening.redact import screen
from memory.text.decoding import text_from

MAX_BYTES = 200_000
MAX_RULES = 300
TITLE_CHARACTERS = 80
FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
BULLET = re.compile(r"\A(\s*)([-*+]|\d+[.)])(?=\s)")
BINDING = re.compile(r"\b(?:must|never|always|do not|don['’]t|required|forbidden)\b", re.IGNORECASE)
PREFERRED = re.compile(r"\bprefer", re.IGNORECASE)


@dataclass
class Rule:
    heading: str
    text: str


@transaction.atomic
def rules_import(*, actor: Actor, name: str, content: bytes, scope: Scope) -> list[Fact]:
    """The proposals for the file's rules. Those that are active already are skipped."""
    require_scope(actor, scope)
    name = PurePath(screen(name)).name[:100] or "a rules file"
    if len(content) > MAX_BYTES:
        raise InvalidInput(f"A rules file holds at most {MAX_BYTES // 1000} kB.")
    try:
        rules = list(islice(rules_in(screen(text_from(content))), MAX_RULES + 1))
    except UnicodeError:
        raise InvalidInput(f"{name} is not a text file. Save it as UTF-8 Markdown.") from None
    if not 0 < len(rules) <= MAX_RULES:
        raise InvalidInput(f"{name} holds over {MAX_RULES} rules. Split it." if rules else f"{name} holds no rules.")
    if long := next((rule for rule in rules if len(rule.text) > MAX_CHARACTERS), None):
        raise InvalidInput(f"The rule that starts {long.text[:40]!r} is over {MAX_CHARACTERS:,} characters. Split it.")
    active = set(entries_in_force(actor).filter(**scope.columns()).values_list("text", flat=True))
    drafts = [draft_of(rule, scope) for rule in rules if rule.text not in active]
    return list(dict.fromkeys(entry_propose(actor=actor, draft=draft, source=name) for draft in drafts))


def rules_in(text: str) -> Iterator[Rule]:
    """Each list item and each paragraph is a rule. Code joins the paragraph before it."""
    # Text that was pasted from a page has no-break spaces, and Markdown sees no bullet before one.
    text = FRONT_MATTER.sub("", "\n".join(line.rstrip() for line in text.replace("\xa0", " ").split("\n")))
    lines = text.split("\n")
    heading = ""
    paragraph: Rule | None = None

    def source_of(node: SyntaxTreeNode) -> str:
        return "\n".join(lines[slice(*node.map)]).rstrip() if node.map else ""

    for block in SyntaxTreeNode(MarkdownIt().parse(text)).children:
        is_list = block.type.endswith("_list")
        if paragraph and block.type in ("fence", "code_block"):
            paragraph.text += f"\n{source_of(block)}"
            continue
        # A line such as "Never:" changes the meaning of the list below it, so each item gets it as a prefix.
        prefix = f"{paragraph.text} " if paragraph and is_list and paragraph.text.rstrip("*_").endswith(":") else ""
        if paragraph and not prefix:
            yield paragraph
        paragraph = None
        if block.type == "heading":
            heading = block.children[0].content
        elif is_list:
            items = (dedent(BULLET.sub(lambda match: " " * len(match[0]), source_of(item))) for item in block.children)
            yield from (Rule(heading, prefix + item.strip()) for item in items if item.strip())
        elif block.type not in ("hr", "html_block") and (source := source_of(block).strip()):
            paragraph = Rule(heading, source)
    if paragraph:
        yield paragraph


def draft_of(rule: Rule, scope: Scope) -> EntryDraft:
    """The type and the priority are first guesses from the wording, for the reviewer to change."""
    opening = shorten(rule.text, TITLE_CHARACTERS, placeholder="") or rule.text[:TITLE_CHARACTERS]
    return EntryDraft(
        # A heading such as "Don't" or "Backend" is part of what its rules mean.
        title=rule.heading[:TITLE_CHARACTERS].strip() or opening,
        body=rule.text,
        type=Fact.Kind.PREFERENCE if PREFERRED.search(rule.text) else Fact.Kind.INSTRUCTION,
        priority=Fact.Priority.MUST if BINDING.search(f"{rule.heading} {rule.text}") else Fact.Priority.SHOULD,
        tags=[slugify(rule.heading, allow_unicode=True)[:40].strip("-")],
        scope=scope,
    )
