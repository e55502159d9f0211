"""Numbers as people write them: "two", "1.5k", "2 500", "1'200", "1.200,50", "-18" and "5 lakh"."""

import re
from collections.abc import Iterator
from decimal import Decimal

from text_to_num import alpha2digit

SCALES = {
    **dict.fromkeys(("k", "grand", "thousand"), 10**3),
    **dict.fromkeys(("lakh", "lakhs", "lac", "lacs"), 10**5),
    **dict.fromkeys(("million", "mil", "mio", "mn", "m"), 10**6),
    **dict.fromkeys(("crore", "crores", "cr"), 10**7),
    **dict.fromkeys(("billion", "bn", "b"), 10**9),
}
# A small "m" or "b" may as well be metres, minutes or bytes.
SCALE = rf"(?:(?i:{'|'.join(name for name in SCALES if name not in 'mb')})|(?-i:M))\b"
GROUP_MARKS = " \u00a0\u2009\u202f'’"
DIGITS = (
    r"(?:[1-9]\d{0,2}(?:(?:,\d\d){0,4}(?:,\d{3}){1,4}(?:\.\d{1,6})?|(?:\.\d{3}){1,4},\d{1,6}|(?:\.\d{3}){2,4}"
    rf"|(?:[{GROUP_MARKS}]\d{{3}}){{1,4}}(?:[.,]\d{{1,6}})?)|\d{{1,15}}(?:[.,]\d{{1,6}})?|\.\d{{1,6}})(?![.,]?\d)"
)
MINUS = r"(?<![^\s(=:~])(?:[-−–]|(?i:minus) )"
NUMBER = re.compile(rf"(?P<minus>{MINUS})?(?<![\d.])(?<!\d,)(?P<digits>{DIGITS})(?: ?(?P<scale>{SCALE}))?")

# These patterns only find a count inside a longer pattern. text2num converts it.
SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
SMALL_COUNT = (
    rf"(?:\d{{1,3}}|an?|a couple(?: of)?|{'|'.join(SMALL_NUMBERS)}|(?:thir|four|fif|six|seven|eigh|nine)teen"
    rf"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -](?:{'|'.join(SMALL_NUMBERS[1:10])}))?)"
)
LONGEST_SPELLED = 4000
# text2num would read "5 million" as two numbers, and "per second" as an ordinal.
NOT_TO_CONVERT = re.compile(r"((?<=\d) ?(?:thousand|million|billion)\b|(?<!the )(?<!every )\bsecond\b)", re.IGNORECASE)
AND_A_HALF = re.compile(r"(?<=\d) and a half\b", re.IGNORECASE)


def in_digits(text: str) -> str:
    """The text with its English number words as digits."""
    if len(text) > LONGEST_SPELLED:
        return text
    parts = NOT_TO_CONVERT.split(text)
    parts[::2] = [alpha2digit(part, "en", threshold=0) for part in parts[::2]]
    return AND_A_HALF.sub(".5", "".join(parts))


def small_count(words: str) -> int:
    """The value of words that match `SMALL_COUNT`. An article counts as one."""
    digits = in_digits(words.lower())
    if digits.isdigit():
        return int(digits)
    return 2 if "couple" in digits else 1


def decimal_of(digits: str) -> Decimal:
    """The value of text that matches `DIGITS`.

    A comma before three digits separates thousands, and so do points if there are several.
    """
    digits = re.sub(f"[{GROUP_MARKS}]", "", digits)
    if digits.count(".") > 1 or 0 <= digits.find(".") < digits.find(","):
        return Decimal(digits.replace(".", "").replace(",", "."))
    is_grouped = "." in digits or re.fullmatch(r"[1-9][\d,]*,\d{3}", digits)
    return Decimal(digits.replace(",", "" if is_grouped else "."))


def numbers_in(text: str) -> Iterator[Decimal]:
    """Every number of a text, in digits or in words."""
    for match in NUMBER.finditer(in_digits(text)):
        size = decimal_of(match["digits"]) * SCALES.get((match["scale"] or "").lower(), 1)
        yield -size if match["minus"] else size


def plain(number: Decimal) -> str:
    """The number with no exponent and no trailing zeros."""
    return f"{number.normalize():f}"


def count_with_noun(count: int, noun: str) -> str:
    """As in "1 page" and "1,200 pages"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
