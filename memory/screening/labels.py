"""The words and names that announce a credential, such as "password", `DB_PASS` and `apiKey`."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from memory.screening.values import PIECE


class Label(Enum):
    PASSWORD = auto()
    PIN = auto()
    SECRET = auto()
    TOKEN = auto()
    KEY = auto()
    LOGIN = auto()


FOREIGN = (
    "passwort|kennwort|wachtwoord|contraseña|senha|mot de passe|lösenord|hasło|пароль|パスワード|密码|密碼|비밀번호"
)
HINT = re.compile(
    rf"{FOREIGN}|pass|pw|psk|p/w|\bp(?=: )|phrase|secret|token|key|sig|salt|"
    r"cred|auth|login|log in|sign in|opens with|unlock|wi-?fi|ssid|pin|cv[vc]|code"
)
NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_-"
PASSWORD_WORD = re.compile(
    r"\w{0,30}pass(?:words?|wd|phrase|code)|(?:ssh|require|store|key|db|admin|root|user)(?:pass|pwd?)"
)
SHORT_FOR_PASSWORD = {"pass", "pw", "pwd", "psk", "p"}
LOGIN_WORDS = frozenset("creds credential credentials login signin auth wifi ssid openswith unlock unlocks".split())
SECRET_KEYS = frozenset(
    "api access secret private signing encryption license licence master auth app account admin shared subscription "
    "recovery product service wifi wpa".split()
)
# Before "key" or "token", these words name something that is not a secret.
HARMLESS = frozenset(
    "public pub publishable primary foreign sort partition cache idempotency object row issue project host gpg pgp "
    "page next continuation design color colour pagination cursor sync".split()
)
# After the label, these say that the value is only about the credential.
ABOUT = frozenset(
    "id ids name file path dir url uri arn ref type length len policy ttl expiry expires at endpoint header field "
    "version prefix method mode provider class algorithm format stdin fingerprint address count env".split()
)


def labels_in(text: str) -> Iterator[tuple[int, int, Label, list[str]]]:
    """Where each starts and ends, what it announces, and the words of its name."""
    lower, end = text.replace("İ", "I").lower(), 0  # only that letter gets longer in lower case
    for hint in HINT.finditer(lower):
        if hint.start() < end:
            continue
        before = lower[max(0, hint.start() - 60) : hint.start()]
        after = lower[hint.end() : hint.end() + 40]
        start = hint.start() - len(before) + len(before.rstrip(NAME_CHARACTERS))
        end = hint.end() + len(after[: len(after) - len(after.lstrip(NAME_CHARACTERS))].rstrip("_-"))
        words = [each.lower() for each in PIECE.findall(text[start:end])]
        earlier = re.findall("[a-z]+", lower[max(0, start - 20) : start].replace("wi-fi", "wifi"))
        label = Label.PASSWORD if re.fullmatch(f"{FOREIGN}|p/w", hint[0]) else label_of(words, "".join(earlier[-1:]))
        if label:
            yield start, end, label, words


def label_of(words: list[str], word_before: str) -> Label | None:
    if not words or words[-1] in ABOUT:
        return None
    last = words[-1]
    previous = words[-2] if len(words) > 1 else word_before
    if PASSWORD_WORD.fullmatch(last) or last in SHORT_FOR_PASSWORD:
        return Label.PASSWORD
    if last == "phrase" and previous in ("pass", "seed", "recovery"):
        return Label.PASSWORD
    if last in ("pin", "cvv", "cvc") or (last in ("code", "codes") and previous in ("backup", "recovery")):
        return Label.PIN
    if last in LOGIN_WORDS or previous + last in LOGIN_WORDS:
        return Label.LOGIN
    if previous in HARMLESS:
        return None
    if last.endswith(("secret", "apikey", "secretkey", "accesskey")) or (last == "key" and previous in SECRET_KEYS):
        return Label.SECRET
    if last.endswith("token"):
        return Label.TOKEN
    if {"password", "passwd", "pass", "pw", "secret"} & set(words[:-1]):
        return Label.TOKEN
    return Label.KEY if {"key", "keys", "token", "secrets", "sig", "signature", "salt"} & set(words) else None
