"""The words of an HTML page, a line for each block."""

from html.parser import HTMLParser

UNREAD = frozenset("script style noscript template svg nav footer".split())
INLINE = frozenset("a abbr b cite code em i kbd mark q s small span strong sub sup td th time u".split())


class Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.unread_depth = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in UNREAD:
            self.unread_depth += 1
        if tag in ("td", "th"):
            self.pieces.append(" ")
        elif tag not in INLINE:
            self.pieces.append("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag in UNREAD and self.unread_depth:
            self.unread_depth -= 1
        if tag not in INLINE:
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self.unread_depth:
            self.pieces.append(data.replace("\n", " "))


def text_of(html: str) -> str:
    reader = Reader()
    reader.feed(html)
    reader.close()
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(reader.pieces).split("\n"))))
