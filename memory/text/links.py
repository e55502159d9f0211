"""Find the URLs in a text."""

import re

URL = re.compile(r"https?://[^\s<>|`\"]{3,2000}")


def links_in(text: str) -> list[str]:
    found = (url.rstrip(".,;:!?*_~'") for url in URL.findall(text))
    return list(dict.fromkeys(url.rstrip(")") if url.count(")") > url.count("(") else url for url in found))[:20]
