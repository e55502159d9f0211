"""Show what the armor flags and masks in Slack exports: `python -m tests.slackbot.armor_alarms EXPORT.zip...`."""

import json
import re
import sys
import zipfile
from collections import Counter

from lore_project.cli import set_up_django

set_up_django()

from memory.armor import instructs, mask  # noqa: E402
from memory.screening.redact import screen  # noqa: E402
from slackbot.markup import Names, mappings, message_text  # noqa: E402

DAY_FILE = re.compile(r"(?<!\._)\d{4}-\d\d-\d\d\.json$")
NUMBER_MASK = re.compile(r".{0,50}\[(?:phone|national ID)\].{0,20}")


def texts_in(path):
    with zipfile.ZipFile(path) as archive:
        for name in filter(DAY_FILE.search, archive.namelist()):
            for record in mappings(json.loads(archive.read(name))):
                if text := screen(message_text(record, Names())):
                    yield text


def report(path):
    counts = Counter()
    for text in texts_in(path):
        masked, is_flagged = mask(text), instructs(text)
        counts.update(messages=1, flagged=is_flagged)
        counts.update(kind for kind in ("[email]", "[phone]", "[national ID]") if masked.count(kind) > text.count(kind))
        for line in [masked[:300]] if is_flagged else NUMBER_MASK.findall(masked):
            print(f"  {'flagged' if is_flagged else 'masked'}: {line!r}")
    print(path, dict(counts))


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        report(argument)
