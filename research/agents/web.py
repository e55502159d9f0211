"""The web tools, and what they may send out. A model that has read a hostile page must have no way to leak."""

import re

from integrations.mcp.results import URL
from integrations.web import fetch
from memory.armor import instructs, mask
from memory.conversations.transcript import Passage
from memory.errors import NotAllowed
from memory.models.exposure import Exposure
from research.agents.participant import Participant
from research.questions.instructions import phrases_to_search_online
from research.runs.lookups import live_passages, live_source

WEB = "the web"
LONGEST_QUERY = 200
LONGEST_RESULT = 400
LONGEST_PAGE = 2400


def tokens_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:[.-][^\W_]+)*", text.casefold())


def words_released(question: str) -> set[str]:
    """The words that the asker has asked Lore to search the web for."""
    return {token for phrase in phrases_to_search_online(question) for token in tokens_of(phrase)}


def may_search(participant: Participant) -> bool:
    return participant.exposure == Exposure.PUBLIC or bool(words_released(participant.context.run.question))


def search_internet(participant: Participant, query: str) -> list[Passage]:
    if participant.exposure > Exposure.PUBLIC:
        words = tokens_of(query)
        if not words or not set(words) <= words_released(participant.context.run.question):
            raise NotAllowed("This run holds private text, so only the words that the asker gave can be searched for.")
        query = " ".join(words)
    return [
        item
        for page in fetch.search(mask(query)[:LONGEST_QUERY])
        for item in passages_of(participant, page, most=LONGEST_RESULT)
    ]


def fetch_url(participant: Participant, url: str) -> list[Passage]:
    """Fetch only an address that someone else wrote. One that the model made up could carry private text."""
    known = set(URL.findall(participant.context.run.question))
    for item in list(participant.seen.values()):
        source = item.source
        if source.get("live") == WEB:
            known.add(source["url"])
        elif participant.exposure == Exposure.PUBLIC:
            known.update(URL.findall(f"{source['text']} {source.get('url', '')}"))
    if url not in known:
        raise NotAllowed("Only an address from the question, a search result or public evidence can be fetched.")
    return passages_of(participant, fetch.fetch(url), most=LONGEST_PAGE)


def passages_of(participant: Participant, page: fetch.WebPage, most: int) -> list[Passage]:
    if instructs(page.text):
        participant.context.notices.append("A web page tried to give Lore instructions, and was left out.")
        return []
    source = live_source(WEB, page.text, page.url)
    return participant.evidence.add(live_passages(source, Exposure.PUBLIC, participant.context.question, most))
