"""A research report: lines of plain text, each with the numbers of its sources. Callers add their own markup."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Self
from urllib.parse import quote

from memory.citations.sources import Source
from research.answering.answer import Claim
from research.reports.graph import Graph

MARKDOWN = re.compile(r"[\\`*_~\[\]<>|&!]")


@dataclass(frozen=True)
class Line:
    text: str
    cites: list[int]
    """Numbers of the report's sources, from 1."""


@dataclass
class Report:
    title: str
    sections: dict[str, list[Line]] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    graph: Graph = field(default_factory=Graph)

    @classmethod
    def of(cls, title: str, claims: Iterable[Claim]) -> Self:
        report = cls(title)
        for claim in claims:
            report.add(claim.section, claim.text, claim.sources)
        return report

    def add(self, section: str, text: str, sources: Iterable[Source] = ()) -> None:
        line = Line(" ".join(text.split()), list(dict.fromkeys(map(self.number_of, sources))))
        if line not in self.sections.setdefault(section, []):
            self.sections[section].append(line)

    def number_of(self, source: Source) -> int:
        links = [each["permalink"] for each in self.sources]
        if source["permalink"] in links:
            return links.index(source["permalink"]) + 1
        self.sources.append(source)
        return len(self.sources)

    def link(self, number: int) -> str:
        return quote(self.sources[number - 1]["permalink"], safe=":/?&=#%+@,;")

    def markdown(self) -> str:
        """People's words are escaped, so that the only links are the citations."""
        blocks = []
        for title, lines in self.sections.items():
            items = (
                " ".join([f"- {escaped(line.text)}", *(f"[\\[{n}\\]]({self.link(n)})" for n in line.cites)])
                for line in lines
            )
            blocks += [f"## {title}", "\n".join(items)]
        return "\n\n".join(blocks)

    def as_json(self) -> dict[str, Any]:
        sections = [{"title": title, "lines": [*map(asdict, lines)]} for title, lines in self.sections.items()]
        return {"title": self.title, "sections": sections, "sources": self.sources, "graph": self.graph.as_json()}


def escaped(text: str) -> str:
    return MARKDOWN.sub(r"\\\g<0>", text)
