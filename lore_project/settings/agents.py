"""Agents, their tools and the approval gate."""

from pydantic import Field

from lore_project.config import Section, WebUrl, load


class Agents(Section):
    searxng_url: WebUrl = ""
    fetch_urls: bool = False
    approval_minutes: float = Field(default=5, gt=0, le=7 * 24 * 60)


_agents = load(Agents)
LORE_SEARXNG_URL = _agents.searxng_url
LORE_FETCH_URLS = _agents.fetch_urls
LORE_APPROVAL_MINUTES = _agents.approval_minutes

LORE_COMPOSITION_CHOOSER = "harness.track_record.choose"
