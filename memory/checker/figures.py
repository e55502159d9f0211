"""The numbers that a claim may hold: those of its sources, and those that one step of arithmetic gives."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import permutations

from memory.text.numbers import NUMBER, in_digits, numbers_in
from memory.text.terms import fold

SIGNS = "$€£¥₹"
BARE = re.compile(r"\d+(?:\.\d+)?")
LIST_MARK = re.compile(r"[,;•、，]|\s(?:and|or|&|\+|-|\d\.)\s|\s@")
MAX_OPERANDS = 16
CONVERSIONS = (7, 12, 24, 30, 52, 60, 1000, 1024)


def values_in(text: str) -> set[Decimal]:
    """Also the parts of a ticket, a version or an address, which a claim may write another way."""
    parts = [*BARE.findall(fold(text).replace("_", "")), *re.findall(r"\d+", fold(text))]
    return {abs(each) for each in numbers_in(text)} | set(map(Decimal, parts))


def amounts_in(text: str) -> Iterator[tuple[Decimal, str, re.Match[str]]]:
    """Each number with the currency or percent sign beside it, if it has one."""
    for match in NUMBER.finditer(text):
        start = match.start("digits")
        before = text[max(start - 1, 0) : start]
        after = text[match.end() : match.end() + 2].strip()[:1]
        sign = next((each for each in before + after if each in f"{SIGNS}%"), "")
        yield abs(next(numbers_in(match[0]))), sign, match


class AllowedNumbers:
    def __init__(self, text: str, quotes: Sequence[str]) -> None:
        self.stated = values_in(text)
        self.signs: dict[Decimal, set[str]] = {}
        for value, sign, _ in amounts_in(text):
            self.signs.setdefault(value, set()).add(sign)
        self.quoted = [(value, sign) for value, sign, _ in amounts_in(in_digits(" ; ".join(quotes)))][:MAX_OPERANDS]
        self.most_items = max(len(quotes), len(LIST_MARK.findall(", ".join(quotes))) + 1)

    def states(self, value: Decimal, sign: str) -> bool:
        """Whether a source has this number, and not with another currency or percent sign."""
        signs = self.signs.get(value, {""})
        return value in self.stated and (not sign or sign in signs or "" in signs)

    def counts(self, value: Decimal, claim: str) -> bool:
        """Whether the sources, their lists or the claim's own list have that many items."""
        return value == int(value) and value <= max(
            self.most_items, len(LIST_MARK.findall(claim.partition(":")[2])) + 1
        )

    def can_derive(self, value: Decimal, sign: str, *, is_measure: bool) -> bool:
        """Whether it is a sum, difference, multiple or share of the quoted numbers, rounded as the claim has it."""
        alike = [each for each, its_sign in self.quoted if its_sign == sign]
        plain = [each for each, its_sign in self.quoted if not its_sign and each]
        results = [sum(alike, Decimal(0)), *(each for a, b in permutations(alike, 2) for each in (a + b, a - b))]
        ratios = [a / b for (a, x), (b, y) in permutations(self.quoted, 2) if b and x == y]
        if sign == "%":
            results += [100 * each for ratio in ratios for each in (ratio, abs(ratio - 1))]
        elif sign:
            shares = [1 + way * each / 100 for each, its_sign in self.quoted if its_sign == "%" for way in (1, -1)]
            results += [each for a in alike for b in (*plain, *shares, Decimal(12)) if b for each in (a * b, a / b)]
        else:
            results += [*ratios, *(a * b for a, b in permutations(plain, 2))]
            results += [each for a in alike for b in CONVERSIONS if is_measure for each in (a * b, a / b)]
        step = Decimal(1).scaleb(min(int(value.as_tuple().exponent), 0))
        return any(each == value or (value >= 10 and abs(each - value) <= step / 2) for each in results)
