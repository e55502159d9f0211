"""Measure screening both ways: `python -m tests.memory.screening.figures [EXPORT.zip...]`."""

import json
import random
import sys
import time
import zipfile
from pathlib import Path

from lore_project.cli import set_up_django

set_up_django()

from memory.screening.redact import REDACTED, clean, screen  # noqa: E402
from slackbot.markup import Names, mappings, message_text  # noqa: E402
from tests.memory.screening.samples import lines_of, try_out  # noqa: E402
from tests.slackbot.armor_alarms import DAY_FILE  # noqa: E402

DRAWS = 20


def measure_secrets(name):
    chance, templates, missed = random.Random(0), lines_of(name), 0
    for template in templates:
        misses = [shown for _, shown, is_gone in (try_out(template, chance) for _ in range(DRAWS)) if not is_gone]
        missed += len(misses)
        if misses:
            print(f"  missed {len(misses)} like {misses[0]!r}")
    print(f"{name}: {len(templates)} kinds, {1 - missed / (DRAWS * len(templates)):.1%} caught")


def measure_export(path):
    with zipfile.ZipFile(path) as archive:
        days = (mappings(json.loads(archive.read(name))) for name in filter(DAY_FILE.search, archive.namelist()))
        texts = [text for day in days for record in day if (text := clean(message_text(record, Names())))]
    started = time.process_time()
    altered = [(text, screened) for text in texts if (screened := screen(text)) != text]
    seconds = time.process_time() - started
    for text, screened in altered:
        at = screened.index(REDACTED)
        print(f"  {text[max(0, at - 50) : at]!r} then {text[at : at + 50]!r}")
    print(f"{Path(path).name}: {len(altered)} of {len(texts):,} altered, in {seconds:.2f} CPU seconds")


if __name__ == "__main__":
    for each in sorted(Path(__file__).parent.glob("secrets*.txt")):
        measure_secrets(each.name)
    for argument in sys.argv[1:]:
        measure_export(argument)
