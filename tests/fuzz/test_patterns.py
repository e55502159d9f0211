"""No regular expression takes more than linear time, on texts made from its own parts."""

import random
import re
import time

import pytest

from memory.ingest.messages import MAX_CHARACTERS
from tests.fuzz.caps import EFFORT, TooSlow, cpu_cap
from tests.fuzz.patterns import every_pattern, example

SHORT = 1500
SUSPECT_SECONDS = 0.002
MAX_SECONDS = 1


def repetitions(pattern):
    """A start, and what repeats after it."""
    chance = random.Random(1)
    found = {("", run) for run in (" ", "\n", "a", "1", ".", "a ", "a.", "1,", "-")}
    for _ in range(12 * EFFORT):
        if parts := example(pattern, chance):
            for start in (0, *(chance.randrange(len(parts)) for _ in range(3))):
                end = chance.randint(start + 1, len(parts)) if start == 0 else start + chance.choice((1, 1, 2, 3))
                found.add(("".join(parts[:start]), "".join(parts[start:end])))
    return sorted((start, run) for start, run in found if run)


def stalls_on(pattern, is_searched):
    def seconds(start, run, length):
        text, began = f"{start}{run * (length // len(run))}\0", time.thread_time()
        with cpu_cap(MAX_SECONDS):
            list(pattern.finditer(text)) if is_searched else (pattern.match(text), pattern.fullmatch(text))
        return time.thread_time() - began

    for start, run in repetitions(pattern):
        try:
            if seconds(start, run, SHORT) > SUSPECT_SECONDS:
                seconds(start, run, 2 * MAX_CHARACTERS)
        except TooSlow:
            return f"{start!r} then {run!r} over and over"
    return None


@pytest.mark.parametrize("slow", [r"(a+)+$", r"\s+$", r"<.*?>", r"x\d*\d*y"])
def test_the_check_finds_a_slow_pattern(slow):
    assert stalls_on(re.compile(slow), is_searched=True)


def test_no_pattern_stalls_on_long_input():
    patterns = every_pattern()
    assert len(patterns) > 150
    slow = [
        f"{place} {pattern.pattern[:60]!r}: {text}"
        for pattern, (place, is_searched) in patterns.items()
        if (text := stalls_on(pattern, is_searched))
    ]
    assert not slow, "\n".join(slow)
