"""The manual's links, paths, functions and commands exist."""

import re

import pytest
from django.core.management import get_commands, load_command_class

from memory.cli.base import LoreCommand
from tests.helpers import ROOT

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
APPS = ["approvals", "harness", "integrations", "lore_project", "memory", "research", "slackbot"]
FOLDERS = "|".join([*APPS, "deploy", "docs", "templates", "tests", r"\.ci"])
WRITTEN_BY_THE_READER = {"tests/test_example.py"}
FENCED = re.compile(r"^```\w*\n(.*?)^```", re.MULTILINE | re.DOTALL)
# `lore` is also the name of an account, a database and an MCP server, so only these places start a command.
COMMAND = re.compile(r"(?:^|\$ |\$\(|\) |/bin/|exec web |=\S+ )lore ([a-z]+)([^#|)]*)")
FLAG = re.compile(r"--[a-z-]+")


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text())


def code(page):
    """The lines of its code blocks, and its code spans."""
    lines = [line for block in FENCED.findall(page.read_text()) for line in block.splitlines()]
    return lines + re.findall(r"`([^`]+)`", prose(page))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def link_works(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def flags_of(name):
    parser = load_command_class(get_commands()[name], name).create_parser("lore", name)
    return set(FLAG.findall(parser.format_help()))


@each_of([*MANUAL, ROOT / "CHANGELOG.md"])
def test_relative_links_lead_to_a_file_and_a_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not link_works(page, link)] == []


@each_of(MANUAL)
def test_paths_and_modules_exist(page):
    text = "\n".join(code(page))
    paths = set(re.findall(rf"(?<![\w/.-])(?:{FOLDERS})/[\w./-]*", text))
    paths |= {f"{module.replace('.', '/')}.py" for module in re.findall(r"(?:-m|from) (tests\.[\w.]+)", text)}
    assert [path for path in paths - WRITTEN_BY_THE_READER if not (ROOT / path).exists()] == []


def test_the_names_that_the_developers_guide_places_in_a_file_are_there():
    placed = re.findall(
        rf"`([\w.]+)[^`]*`\s+(?:in|from)\s+`((?:{FOLDERS})/\S+\.py)`", prose(ROOT / "docs/developing.md")
    )
    assert placed
    words = {path: set(re.findall(r"\w+", (ROOT / path).read_text())) for _, path in placed}
    assert [(name, path) for name, path in placed if not set(name.split(".")) <= words[path]] == []


@each_of(MANUAL)
def test_commands_and_their_flags_exist(page):
    used = [found for line in code(page) for found in COMMAND.findall(line) if found[0] != "help"]
    for name, arguments in used:
        assert name in get_commands()
        assert set(FLAG.findall(arguments)) <= flags_of(name), name


def test_the_reference_names_every_command_and_flag():
    reference = (ROOT / "docs/reference.md").read_text()
    documented_flags = set(FLAG.findall(reference))
    django_flags = {"--traceback"}
    for name, app in get_commands().items():
        if app.split(".")[0] in APPS and isinstance(load_command_class(app, name), LoreCommand):
            assert f"`lore {name}" in reference
            assert flags_of(name) - django_flags <= documented_flags, name


def test_the_pages_that_messages_and_settings_point_to_exist():
    sources = [ROOT / ".env.example", *(path for path in (ROOT / "deploy").rglob("*.*") if path.suffix != ".pyc")]
    sources += [path for app in APPS for path in (ROOT / app).rglob("*.py")]
    pages = {page for path in sources for page in re.findall(r"\bdocs/[\w-]+\.md", path.read_text())}
    assert pages
    assert [page for page in pages if not (ROOT / page).exists()] == []
