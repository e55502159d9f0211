"""Score Lore's answers from documents, through its commands: `uv run python -m tests.library.score HOME [QUESTIONS]`.

The documents are imported with no model, once for each HOME. A model that the environment sets answers the questions.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from tests.helpers import json_lines, lore
from tests.library.documents import files, write_export

QUESTIONS = Path(__file__).with_name("questions.txt")


def load(home):
    with tempfile.TemporaryDirectory() as folder:
        write_export(export := Path(folder, "tarnwick.zip"))
        lore(home, "importslack", export)
        paths = {Path(folder, name): content for name, content in files().items()}
        for path, content in paths.items():
            path.write_bytes(content)
        print(lore(home, "importfile", *paths).stdout, file=sys.stderr)


def questions(path=QUESTIONS):
    for line in path.read_text().splitlines():
        if line and not line.startswith("#"):
            question, source, right, wrong = (part.strip() for part in [*line.split("|"), "", ""][:4])
            yield question, source, right, wrong


def first_place(values, headline):
    """A short value, such as 3 or "no", counts only as a whole word."""
    ends = {
        value: r"(?![\d,.]?\d|[a-z])" if len(value) < 4 else "" for value in map(str.strip, values.split(";")) if value
    }
    found = (re.search(rf"(?<![\w,.]){re.escape(value)}{end}", headline, re.IGNORECASE) for value, end in ends.items())
    return min((match.start() for match in found if match), default=len(headline))


def is_right(answer, source, right, wrong):
    if not source or answer["status"] != "answered":
        return not source and answer["status"] == "unknown"
    headline = answer["headline"]
    is_cited = answer["citations"][0].get("document", "chat").startswith(source)
    return is_cited and first_place(right, headline) < first_place(wrong, headline)


def score(home, path=QUESTIONS):
    """The share that is right, and the share of the answered that is wrong."""
    if not any(Path(home).glob("*")):
        load(home)
    asked = list(questions(Path(path)))
    lines = "".join(json.dumps({"question": question}) + "\n" for question, *_ in asked)
    answers = json_lines(lore(home, "ask", "--json", "-", stdin=lines).stdout)
    right = answered = wrong = 0
    for (question, *expected), answer in zip(asked, answers, strict=True):
        is_answered, is_good = answer["status"] != "unknown", is_right(answer, *expected)
        right, answered, wrong = right + is_good, answered + is_answered, wrong + (is_answered and not is_good)
        if not is_good:
            print("WRONG" if is_answered else "UNKNOWN", question, expected[1], answer["headline"], sep=" | ")
    print(f"right {right / len(asked):.3f} ({right} of {len(asked)})")
    print(f"wrong {wrong / max(answered, 1):.3f} ({wrong} of {answered} answered)")
    return right / len(asked), wrong / max(answered, 1)


if __name__ == "__main__":
    score(*sys.argv[1:])
