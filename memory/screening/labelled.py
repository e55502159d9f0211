"""Credentials that a label gives away: `DB_PASS=…`, "the password is now …", `--token …`.

The label says how sure the value must be. Nearly anything counts after `password=`, and only random text after "key".
"""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from memory.screening import Span
from memory.screening.labels import HINT, Label, labels_in
from memory.screening.values import (
    is_code,
    is_notation,
    is_said_of_it,
    is_stand_in,
    looks_made_up,
    looks_random,
    mixes_in_digits,
)


class Link(Enum):
    """How the value is tied to its label."""

    ASSIGNED = auto()
    STATED = auto()
    NEARBY = auto()


CLOSING = r"""["'`*_\]]{0,3}"""
SPACE = r"[ \t\u3000]{0,20}"
ASSIGNMENT = re.compile(
    rf"""{CLOSING}{SPACE}(?:=>|=&gt;|:=|=(?!=)){SPACE} | \\?["']{SPACE}:{SPACE} | ["'],\ ?(?=["']) | \((?=["'])
       | (?:>|&gt;)(?=\S{{1,200}}(?:<|&lt;)/) | ["']?\s{{1,40}}value[:=]\ ?""",
    re.VERBOSE,
)
FILLER = r"(?:(?:now|still|just|currently|actually|simply|always|set to|back to|this|here|below|as follows)\b:? ?){0,3}"
ONWARD = rf"[*_]?{SPACE}(?:\n[\s>•]{{0,10}})?(?:```\n?)?"
CONNECTOR = (
    rf"(?:[:：](?!//)|-?-(?:>|&gt;)|[→|–—は是]|-(?= )|(?:(?:is|was|are|ist|est|es|be|to|=)\b|['’]s\b):? ?{FILLER})"
)
STATEMENT = re.compile(rf"{CLOSING}{SPACE}{CONNECTOR}{ONWARD}", re.IGNORECASE)
# "the password for the staging database is", "the password changed, it's".
LATER_CONNECTOR = re.compile(
    rf"(?:(?<= )|(?=[：'’]|:\s)){CONNECTOR}{ONWARD}|\n[\s>•]{{0,10}}|(?<= )(?=`)", re.IGNORECASE
)
REST_OF_SENTENCE = re.compile(r"(?:(?![.!?] )[^\n]){0,70}\n?")
NAMED_AFTER = re.compile(r"\b(?:is|as|for) (?:the |your |my |our )?(?:\w{1,15} ){0,2}$", re.IGNORECASE)
QUOTED = re.compile(r"""\\?"([^"\n]{1,500}?)\\?"|'([^'\n]{1,500})'|`([^`\n]{1,500})`|[“‘「]([^”’」\n]{1,500})[”’」]""")
BARE = re.compile(r"(?:(?!</|&lt;/|```)[^\s\u3000-\u9fff\uff00-\uffef]){1,2000}")
IN_URL = re.compile(r"[^\s&|>)\"'`]{1,2000}")
IN_LIST = re.compile(r"[^\s;\"'`]{1,2000}")
LINE_END = re.compile(r"""[.!`*"']{0,3}[ \t]{0,9}(?:\n|$|[():]|[.,] )""")
WORDS = re.compile(r"(?:[a-z]{2,12} ){3,23}[a-z]{2,12}(?=[.`\"]?[ \t]{0,9}(?:\n|$))")
CODE = r"(?:\d{4,10}|(?=[a-z-]{0,10}\d)[a-z\d]{4,5}-[a-z\d]{4,5})\b(?![./-]\d)"
CODES = re.compile(rf"{CODE}(?:,?\s{CODE}){{0,20}}")
NEAR = 100
JUDGED = 64  # characters of a value, which are enough to tell what it is
SET_OFF = re.compile(
    r"""(?:^|(?<=[\n`])|(?<=[/:|→]\ )|(?<=[,-]\ )|(?<=\ (?:is|to)\ )|(?<=\ (?:use|try|and)\ )|(?<=\ with\ ))
        ([^\s`|"'()\[\]<>:=]{5,120})(?=`|\ ?\||(?<=[,?])|[ \t]{0,3}(?:\n|$|\())""",
    re.VERBOSE,
)
LIKE_A_PASSWORD = re.compile(
    r"[A-Za-z]{4,}(?:[-_][A-Za-z]{3,}){0,3}[-_]?\d{2,4}|(?=.*\d)(?=.*[!@#$%^&*]).*|[A-Z][a-z]*(?:\d[a-z]+){1,2}\d?"
)
USER_THEN = re.compile(r"[`*]?[\w.@+-]{2,60}[`*]?(?: ?[/:|] ?| and |, )")


def labelled_spans(text: str) -> Iterator[Span]:
    done = searched = 0
    for start, end, label, words in labels_in(text):
        if end <= done:
            continue
        if span := value_after(text, start, end, label, words) or value_before(text, start, label):
            yield span
            done = span[1]
        elif words not in (["pass"], ["p"], ["auth"]) and label != Label.PIN and start >= searched:
            searched = end + NEAR
            yield from set_off_nearby(text, max(0, start - NEAR), searched, label)


def value_after(text: str, start: int, end: int, label: Label, words: list[str]) -> Span | None:
    mark = text[start - 1 : start]
    if tie := ASSIGNMENT.match(text, end):
        is_in_url = mark in ("?", "&", "#") or text.endswith("&amp;", 0, start)
        bare = IN_URL if is_in_url else IN_LIST if mark == ";" else BARE
        is_literal = is_in_url or (tie[0] == "=" and text[start:end].isupper())
        return accepted(text, tie.end(), label, Link.ASSIGNED, bare, is_literal=is_literal)
    is_setting = text.startswith("--", start) or (len(words) > 1 and text[start:end].isupper())
    is_everyday = words == ["pass"] and mark != "/"  # "first pass", "pass it to"
    if tie := STATEMENT.match(text, end):
        is_direct = not (is_everyday or re.search(r"(?i)\b(?:to|be)\b|\n|[-|–—]", tie[0]))
        link = Link.STATED if is_direct else Link.NEARBY
        if span := accepted(text, tie.end(), label, link, is_literal=is_setting):
            return span
    elif text.startswith(" ", end) and label != Label.LOGIN:
        is_argument = text.startswith("--", start) and not text.startswith("-", end + 1)
        if span := accepted(text, end + 1, label, Link.STATED if is_argument else Link.NEARBY):
            return span
    sentence = REST_OF_SENTENCE.match(text, end)
    if is_everyday or not sentence:
        return None
    places = [
        tie.end() for tie in LATER_CONNECTOR.finditer(text, end, sentence.end() + 12) if tie.start() < sentence.end()
    ]
    if "".join(words).endswith("phrase") and (phrase := first(words_at(text, place) for place in places)):
        return phrase
    is_noun = text.startswith((" for ", " of ", " on "), end)  # unlike "pin this: it is 4900"
    takes_digits = "".join(words).endswith("passcode") or (label == Label.PIN and is_noun)
    if takes_digits and (digits := next(filter(None, (CODES.match(text, place) for place in places)), None)):
        return digits.span()
    if label == Label.LOGIN:
        places += [each.end() for each in re.compile(r" (?:with|as) ").finditer(text, end, sentence.end())]
    return None if label == Label.PIN else first(accepted(text, place, label, Link.NEARBY) for place in places)


def first(spans: Iterable[Span | None]) -> Span | None:
    return next(filter(None, spans), None)


def words_at(text: str, at: int) -> Span | None:
    """A passphrase, as against a remark about one."""
    phrase = WORDS.match(text, at)
    return phrase.span() if phrase and sum(map(is_said_of_it, phrase[0].split())) <= len(phrase[0]) // 40 else None


def value_before(text: str, start: int, label: Label) -> Span | None:
    """As in "use hunter22 as the password"."""
    if label in (Label.PIN, Label.LOGIN) or not (tie := NAMED_AFTER.search(text, max(0, start - 50), start)):
        return None
    word = text[max(0, tie.start() - 200) : tie.start()].removesuffix(" ").rpartition(" ")[2].rpartition("\n")[2]
    return accepted(text, tie.start() - 1 - len(word), label, Link.NEARBY) if word else None


def set_off_nearby(text: str, start: int, end: int, label: Label) -> Iterator[Span]:
    """The label has no value of its own, but one stands out near it: in a cell, after a slash, on a line alone."""
    for match in SET_OFF.finditer(text, start, end + NEAR):
        value = match[1].rstrip(".,?")
        if match.start() >= end or is_stand_in(value) or is_notation(value):
            continue
        if label in (Label.PASSWORD, Label.LOGIN):
            is_credential = looks_made_up(value) and bool(LIKE_A_PASSWORD.fullmatch(value) or looks_random(value))
        else:
            is_credential = looks_random(value) and len(value) >= 24 and not (value.islower() or "/" in value[:1])
        if is_credential:
            yield match.start(1), match.start(1) + len(value)


def accepted(
    text: str, at: int, label: Label, link: Link, bare: re.Pattern[str] = BARE, *, is_literal: bool = False
) -> Span | None:
    """The span of the value that begins here, if it is a credential."""
    may_name_user = label == Label.LOGIN or (label == Label.PASSWORD and link != Link.ASSIGNED)
    if may_name_user and (span := password_after_user(text, at)):
        return span
    quoted = QUOTED.match(text, at)
    start, end = quoted.span(quoted.lastindex or 0) if quoted else unquoted(bare.match(text, at, at + JUDGED))
    if len(value := text[start:end]) < 3 or is_stand_in(value):
        return None
    if link == Link.ASSIGNED:
        is_credential = fits_setting(value, label, is_literal=is_literal or bool(quoted and text[at] != "`"))
    else:
        stands_alone = link == Link.STATED and bool(quoted or LINE_END.match(text, end))
        is_credential = fits_prose(value, label, stands_alone=stands_alone) or (
            is_literal and stands_alone and fits_setting(value, label, is_literal=False)
        )
    if not is_credential:
        return None
    if label == Label.PIN and (codes := CODES.match(text, start)):
        return codes.span()
    return (start, end) if quoted else unquoted(bare.match(text, at))


def password_after_user(text: str, at: int) -> Span | None:
    """As in "admin / hunter22"."""
    user = USER_THEN.match(text, at)
    if (
        not user
        or looks_made_up(name := user[0].rstrip(" /:|,"))
        or looks_random(name)
        or is_notation(text[at : user.end() + 1])
    ):
        return None
    span = accepted(text, user.end(), Label.PASSWORD, Link.ASSIGNED)
    is_sure = name.lower() in ("admin", "root") and user[0].rstrip().endswith(("/", ":"))
    return span if span and (is_sure or looks_made_up(text[span[0] : span[1]])) else None


def unquoted(found: re.Match[str] | None) -> Span:
    """A value without the marks and the punctuation around it."""
    if not found:
        return 0, 0
    value = found[0].lstrip("`*_\"'")
    start = found.end() - len(value)
    value = re.split(r"""["'],|, ?\w{1,40}=""", value, maxsplit=1)[0].rstrip(".,;:`*_\"'\\")
    has_brackets = value[:1] in "[{" or "(" in value
    return start, start + len(value if has_brackets else value.rstrip(")}]?").rstrip("\"'`"))


def fits_setting(value: str, label: Label, *, is_literal: bool) -> bool:
    """Unless it `is_literal`, the value may be an expression of a program."""
    if label not in (Label.PASSWORD, Label.SECRET, Label.TOKEN):
        return fits_prose(value, label, stands_alone=True)
    if is_notation(value) or (value.isalpha() and is_said_of_it(value)):
        return False
    if is_code(value) and (not is_literal or value.isupper() or (HINT.search(value.lower()) and "_" in value)):
        return looks_random(value)
    if label == Label.PASSWORD:
        return len(value) >= 4
    is_slug = bool(re.fullmatch(r"[a-z]+(?:[-. ][a-z\d]{1,12}){1,2}", value)) and not mixes_in_digits(value)
    return (
        len(value) >= 8
        and not (label == Label.TOKEN and is_slug)
        and (is_literal or not value.isalpha() or looks_random(value))
    )


def fits_prose(value: str, label: Label, *, stands_alone: bool) -> bool:
    """A value that `stands_alone` follows its label directly, and is quoted or ends its sentence."""
    if label == Label.PIN:
        return value.isdigit() and len(value) <= 8
    if is_notation(value):
        return False
    if label == Label.PASSWORD:
        is_plain = value.replace(" ", "").isalnum() and value.isascii() and not any(map(is_said_of_it, value.split()))
        return (" " not in value and looks_made_up(value)) or (stands_alone and is_plain and len(value) >= 4)
    if " " in value or (is_code(value) and not value.replace("_", "").isalpha()):
        return False
    if looks_random(value):
        return len(value) >= (16 if label in (Label.KEY, Label.LOGIN) else 12)
    if label == Label.SECRET and re.fullmatch(r"[A-Z\d]{4,6}(?:-[A-Z\d]{4,6}){3,}", value):
        return True
    if label == Label.SECRET and stands_alone and looks_made_up(value) and not value.replace("-", "").isalpha():
        return True
    is_mixed = looks_made_up(value) and mixes_in_digits(value)
    return is_mixed and len(value) >= {Label.SECRET: 8, Label.TOKEN: 12}.get(label, 2000) and value.count("-") < 2
