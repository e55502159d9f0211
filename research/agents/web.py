"""The web tools, and what they may carry out. A model that has read a hostile page must have no way to leak."""

import re

from integrations.mcp.results import URL
from integrations.web import fetch
from memory.armor import instructs, mask
from memory.conversations.transcript import Passage
from memory.errors import NotAllowed
from memory.models.exposure import Exposure
from research.agents.participant import Seat
from research.runs.lookups import live_passages, live_source

WEB = "the web"
LONGEST_QUERY = 200
LONGEST_RESULT, LONGEST_PAGE = 400, 2400
ASKS_FOR_A_SEARCH = re.compile(
    r"\b(?:search|check|look on) (?:the web|the internet|online) for (?P<words>.+?)(?:[?!;:]|[.,](?:\s|$)|$)",
    re.IGNORECASE,
)


def tokens_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:[.-][^\W_]+)*", text.casefold())


def words_released(question: str) -> set[str]:
    """Those that the asker has asked to have searched for."""
    return {token for match in ASKS_FOR_A_SEARCH.finditer(question) for token in tokens_of(match["words"])}


def may_search(seat: Seat) -> bool:
    return seat.exposure == Exposure.PUBLIC or bool(words_released(seat.asking.run.question))


def search_internet(seat: Seat, query: str) -> list[Passage]:
    if seat.exposure > Exposure.PUBLIC:
        words = tokens_of(query)
        if not words or not set(words) <= words_released(seat.asking.run.question):
            raise NotAllowed("This run holds private text, so only the words that the asker gave can be searched for.")
        query = " ".join(words)
    return [
        item
        for page in fetch.search(mask(query)[:LONGEST_QUERY])
        for item in passages_of(seat, page, most=LONGEST_RESULT)
    ]


def fetch_url(seat: Seat, url: str) -> list[Passage]:
    """An address that the model composed could hold anything, so only one that somebody else wrote is fetched."""
    known = set(URL.findall(seat.asking.run.question))
    for item in list(seat.seen.values()):
        source = item.source
        if source.get("live") == WEB:
            known.add(source["url"])
        elif seat.exposure == Exposure.PUBLIC:
            known.update(URL.findall(f"{source['text']} {source.get('url', '')}"))
    if url not in known:
        raise NotAllowed("Only an address from the question, a search result or public evidence can be fetched.")
    return passages_of(seat, fetch.fetch(url), most=LONGEST_PAGE)


def passages_of(seat: Seat, page: fetch.WebPage, most: int) -> list[Passage]:
    if instructs(page.text):
        seat.asking.notices.append("A web page tried to give Lore instructions, and was left out.")
        return []
    source = live_source(WEB, page.text, page.url)
    return seat.evidence.add(live_passages(source, Exposure.PUBLIC, seat.asking.question, most))
