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
    is_placeholder,
    is_remark,
    looks_like_password,
    looks_random,
    mixes_in_digits,
)


class Connection(Enum):
    """How a value is connected to its label: by `=`, by words such as "is", or only by being near."""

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
CHARACTERS_TO_CHECK = 64  # enough of a value to tell what it is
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
            yield from credentials_near(text, max(0, start - NEAR), searched, label)


def value_after(text: str, start: int, end: int, label: Label, words: list[str]) -> Span | None:
    mark = text[start - 1 : start]
    if connector := ASSIGNMENT.match(text, end):
        is_in_url = mark in ("?", "&", "#") or text.endswith("&amp;", 0, start)
        bare = IN_URL if is_in_url else IN_LIST if mark == ";" else BARE
        is_literal = is_in_url or (connector[0] == "=" and text[start:end].isupper())
        return credential_at(text, connector.end(), label, Connection.ASSIGNED, bare, is_literal=is_literal)
    is_setting = text.startswith("--", start) or (len(words) > 1 and text[start:end].isupper())
    is_everyday = words == ["pass"] and mark != "/"  # "first pass", "pass it to"
    if connector := STATEMENT.match(text, end):
        is_direct = not (is_everyday or re.search(r"(?i)\b(?:to|be)\b|\n|[-|–—]", connector[0]))
        connection = Connection.STATED if is_direct else Connection.NEARBY
        if span := credential_at(text, connector.end(), label, connection, is_literal=is_setting):
            return span
    elif text.startswith(" ", end) and label != Label.LOGIN:
        is_argument = text.startswith("--", start) and not text.startswith("-", end + 1)
        if span := credential_at(text, end + 1, label, Connection.STATED if is_argument else Connection.NEARBY):
            return span
    sentence = REST_OF_SENTENCE.match(text, end)
    if is_everyday or not sentence:
        return None
    positions = [
        connector.end()
        for connector in LATER_CONNECTOR.finditer(text, end, sentence.end() + 12)
        if connector.start() < sentence.end()
    ]
    if "".join(words).endswith("phrase") and (phrase := first(words_at(text, position) for position in positions)):
        return phrase
    is_noun = text.startswith((" for ", " of ", " on "), end)  # unlike "pin this: it is 4900"
    takes_digits = "".join(words).endswith("passcode") or (label == Label.PIN and is_noun)
    if takes_digits and (digits := next(filter(None, (CODES.match(text, position) for position in positions)), None)):
        return digits.span()
    if label == Label.LOGIN:
        positions += [each.end() for each in re.compile(r" (?:with|as) ").finditer(text, end, sentence.end())]
    return (
        None
        if label == Label.PIN
        else first(credential_at(text, position, label, Connection.NEARBY) for position in positions)
    )


def first(spans: Iterable[Span | None]) -> Span | None:
    return next(filter(None, spans), None)


def words_at(text: str, at: int) -> Span | None:
    """The span of a passphrase that starts here. A remark about a passphrase gives None."""
    phrase = WORDS.match(text, at)
    return phrase.span() if phrase and sum(map(is_remark, phrase[0].split())) <= len(phrase[0]) // 40 else None


def value_before(text: str, start: int, label: Label) -> Span | None:
    """As in "use hunter22 as the password"."""
    if label in (Label.PIN, Label.LOGIN) or not (connector := NAMED_AFTER.search(text, max(0, start - 50), start)):
        return None
    word = (
        text[max(0, connector.start() - 200) : connector.start()]
        .removesuffix(" ")
        .rpartition(" ")[2]
        .rpartition("\n")[2]
    )
    return credential_at(text, connector.start() - 1 - len(word), label, Connection.NEARBY) if word else None


def credentials_near(text: str, start: int, end: int, label: Label) -> Iterator[Span]:
    """For a label with no value after it: values that stand out nearby, in a cell, after a slash or on a line alone."""
    for match in SET_OFF.finditer(text, start, end + NEAR):
        value = match[1].rstrip(".,?")
        if match.start() >= end or is_placeholder(value) or is_notation(value):
            continue
        if label in (Label.PASSWORD, Label.LOGIN):
            is_credential = looks_like_password(value) and bool(LIKE_A_PASSWORD.fullmatch(value) or looks_random(value))
        else:
            is_credential = looks_random(value) and len(value) >= 24 and not (value.islower() or "/" in value[:1])
        if is_credential:
            yield match.start(1), match.start(1) + len(value)


def credential_at(
    text: str, at: int, label: Label, connection: Connection, bare: re.Pattern[str] = BARE, *, is_literal: bool = False
) -> Span | None:
    """The span of the value that begins here, if it is a credential."""
    may_name_user = label == Label.LOGIN or (label == Label.PASSWORD and connection != Connection.ASSIGNED)
    if may_name_user and (span := password_after_user(text, at)):
        return span
    quoted = QUOTED.match(text, at)
    start, end = (
        quoted.span(quoted.lastindex or 0) if quoted else unquoted(bare.match(text, at, at + CHARACTERS_TO_CHECK))
    )
    if len(value := text[start:end]) < 3 or is_placeholder(value):
        return None
    if connection == Connection.ASSIGNED:
        is_credential = fits_setting(value, label, is_literal=is_literal or bool(quoted and text[at] != "`"))
    else:
        stands_alone = connection == Connection.STATED and bool(quoted or LINE_END.match(text, end))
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
        or looks_like_password(name := user[0].rstrip(" /:|,"))
        or looks_random(name)
        or is_notation(text[at : user.end() + 1])
    ):
        return None
    span = credential_at(text, user.end(), Label.PASSWORD, Connection.ASSIGNED)
    is_sure = name.lower() in ("admin", "root") and user[0].rstrip().endswith(("/", ":"))
    return span if span and (is_sure or looks_like_password(text[span[0] : span[1]])) else None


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
    if is_notation(value) or (value.isalpha() and is_remark(value)):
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
        is_plain = value.replace(" ", "").isalnum() and value.isascii() and not any(map(is_remark, value.split()))
        return (" " not in value and looks_like_password(value)) or (stands_alone and is_plain and len(value) >= 4)
    if " " in value or (is_code(value) and not value.replace("_", "").isalpha()):
        return False
    if looks_random(value):
        return len(value) >= (16 if label in (Label.KEY, Label.LOGIN) else 12)
    if label == Label.SECRET and re.fullmatch(r"[A-Z\d]{4,6}(?:-[A-Z\d]{4,6}){3,}", value):
        return True
    if label == Label.SECRET and stands_alone and looks_like_password(value) and not value.replace("-", "").isalpha():
        return True
    is_mixed = looks_like_password(value) and mixes_in_digits(value)
    return is_mixed and len(value) >= {Label.SECRET: 8, Label.TOKEN: 12}.get(label, 2000) and value.count("-") < 2
