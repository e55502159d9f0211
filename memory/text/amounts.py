"""Amounts with what they measure: money, shares, durations, physical units and counts, alone or as a range."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from iso4217 import Currency

from memory.text.numbers import DIGITS, MINUS, SCALE, SCALES, decimal_of, plain

if TYPE_CHECKING:
    from pint import UnitRegistry

CURRENCY_NAMES = {
    "CAD": r"ca?\$|canadian dollars?",
    "AUD": r"au?\$|australian dollars?",
    "NZD": r"nz\$|new zealand dollars?",
    "SGD": r"sg?\$|singapore dollars?",
    "HKD": r"hk\$|hong kong dollars?",
    "MXN": r"mx\$",
    "BRL": r"r\$|reais",
    "USD": r"(?:us)?\$|usd|(?:us )?dollars?|bucks",
    "EUR": r"€|eur|euros?",
    "GBP": r"£|gbp|pounds?|quid",
    "JPY": r"¥|jpy|yen",
    "INR": r"₹|inr|rs\.?|rupees?",
    "CHF": r"chf|francs?",
    "KRW": r"₩",
    "PLN": r"zł",
    "NGN": r"₦",
    "ILS": r"₪",
    "TRY": r"₺",
}
# Codes that are also English words, or that name no money, count only by their symbols.
CODES = sorted({each.code for each in Currency if each.exponent is not None} - {"ALL", "TOP", "TRY", "CUP", "PHP"})
CURRENCY = rf"(?<![A-Za-z])(?:(?i:{'|'.join(CURRENCY_NAMES.values())})|{'|'.join(CODES)})(?![A-Za-z])"

YEAR = 31_557_600
SECONDS = {
    r"ms|millis(?:econds?)?": Decimal("0.001"),
    r"s|sec(?:ond)?s?": Decimal(1),
    r"min(?:ute)?s?": Decimal(60),
    r"h|h(?:ou)?rs?": Decimal(3600),
    r"d|days?": Decimal(86400),
    r"w(?:ee)?ks?": Decimal(7 * 86400),
    r"fortnights?": Decimal(14 * 86400),
    r"mo(?:nth)?s?|mths?": Decimal(YEAR // 12),
    r"quarters?": Decimal(YEAR // 4),
    r"y(?:ea)?rs?|annum": Decimal(YEAR),
}
TIME_UNIT = rf"(?i:{'|'.join(SECONDS)})\b"
# Pint knows "in" as inches and "are" as an area, so it is given only these spellings.
MEASURES = {
    r"(?:°|º|deg(?:rees?)? ?)(?:c|celsius)|celsius": "degC",
    r"(?:°|º|deg(?:rees?)? ?)(?:f|fahrenheit)|fahrenheit": "degF",
    r"kilos?|kgs": "kg",
    r"lbs": "lb",
    r"kwh": "kWh",
    r"kw": "kW",
    r"[kmgtp]i?b|[kmgt]bps|(?:kilo|mega|giga|tera)?bytes?": "",
    r"[km]?g|lb|oz|(?:kilo|milli)?grams?|ounces?|tonnes?": "",
    r"[kcm]m|mi|ft|(?:kilo|centi|milli)?met(?:er|re)s?|miles?|feet|foot|inch(?:es)?|yards?": "",
    r"ml|(?:milli)?lit(?:er|re)s?|gallons?|mph|kph|watts?|volts?": "",
}
MEASURE = rf"(?i:{'|'.join(MEASURES)})\b"
UNIT = (
    rf"(?P<percent>%|(?i:per ?cent)\b)|(?P<cents>(?i:cents?)\b|¢)|(?P<measure>{MEASURE})"
    rf"|(?:(?P<business>(?i:business|working|work))[ -]?|(?i:calendar)[ -])?(?P<time>{TIME_UNIT})"
)
# After a currency, "5m" can only be millions.
SIZE = rf"(?:{SCALE}|(?(currency)[mbB]\b|(?!)))"
AMOUNT = re.compile(
    rf"(?P<minus>{MINUS})?(?:(?P<currency>{CURRENCY}) ?|(?<![\w#.])(?<!\d,)(?<![^\W\d]-))(?P<late_minus>(?<!\s)-)?"
    rf"(?P<digits>{DIGITS})(?: ?(?P<scale>{SIZE}))?"
    rf"(?:%?(?: ?[-–—] ?| to )(?:{CURRENCY} ?)?(?P<top>{DIGITS})(?: ?(?P<top_scale>{SIZE}))?)?"
    rf"(?: ?(?P<code>{CURRENCY})|[ -]?(?:{UNIT}))?"
)


@dataclass(frozen=True)
class Amount:
    size: str
    """A number, or a range such as `400..500`, in the base unit."""
    unit: str = ""
    currency: str = ""


def amount_of(match: re.Match[str]) -> Amount:
    """The amount in a match of `AMOUNT`."""
    currency = currency_code(match["code"] or match["currency"] or "")
    sizes = [scaled(match["digits"], match["scale"], currency)]
    if match["top"]:
        sizes.append(scaled(match["top"], match["top_scale"], currency))
        # In "40-50k", the scale is that of both ends.
        if not match["scale"] and (both := scaled(match["digits"], match["top_scale"], currency)) <= sizes[1]:
            sizes[0] = both
    if match["minus"] or match["late_minus"]:
        sizes[0] = -sizes[0]
    unit = ""
    if match["percent"]:
        unit = "percent"
    elif match["cents"]:
        sizes = [size / 100 for size in sizes]
    elif match["time"] and not currency:
        unit = "business-second" if match["business"] else "second"
        sizes = [size * seconds_in(match["time"]) for size in sizes]
    elif match["measure"] and not currency:
        converted = [in_base_unit(size, match["measure"]) for size in sizes]
        sizes = [size for size, _ in converted]
        unit = converted[0][1]
    return Amount("..".join(map(plain, sizes)), unit, currency)


def scaled(digits: str, scale: str | None, currency: str) -> Decimal:
    # No price has three decimals that end in zero, so "€2.500" is in thousands.
    is_grouped = currency not in ("", "USD", "GBP") and not scale and re.fullmatch(r"[1-9]\d{0,2}\.\d\d0", digits)
    return decimal_of(digits.replace(".", "") if is_grouped else digits) * SCALES.get((scale or "").casefold(), 1)


def currency_code(written: str) -> str:
    return next((code for code, names in CURRENCY_NAMES.items() if re.fullmatch(names, written, re.I)), written)


def seconds_in(unit: str) -> Decimal:
    return next(seconds for names, seconds in SECONDS.items() if re.fullmatch(names, unit, re.IGNORECASE))


@cache
def registry() -> "UnitRegistry[float]":
    from pint import UnitRegistry  # it takes half a second to load, and few values have a physical unit

    return UnitRegistry()


@lru_cache(maxsize=256)
def pint_name(written: str) -> str:
    if size := re.fullmatch(r"([kmgtp])(i?)b(ps)?", written, re.IGNORECASE):  # people write "mb" for megabytes
        prefix = "k" if size[1] in "kK" and not size[2] else size[1].upper()
        return f"{prefix}{size[2].lower()}{'bps' if size[3] else 'B'}"
    known = (name for names, name in MEASURES.items() if re.fullmatch(names, written, re.IGNORECASE))
    return next(known) or written.lower()


def in_base_unit(size: Decimal, written: str) -> tuple[Decimal, str]:
    if (name := pint_name(written)) not in registry():
        return size, name
    quantity = registry().Quantity(float(size), name).to_root_units()
    return Decimal(f"{quantity.magnitude:.12g}"), f"{quantity.units:C}"
