"""What a value looks like: random, made up by a person, or an ordinary part of prose or code."""

import re

RUN = re.compile(r"[A-Za-z0-9]+")
PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
CAPITALISED = re.compile(r"[A-Z][a-z]{2,}")
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
LETTER_BY_DIGIT = re.compile(r"[A-Za-z]\d|\d[A-Za-z]")
PLACEHOLDER = re.compile(
    r"""\$[{(].* | \$(?:[A-Z_][A-Z\d_]*|[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+|\d|env:.*) | %[A-Za-z_(].*[%s] | %[sv] | \{\{.*
      | (?:<|&lt;|[\[{(]).*(?:>|&gt;|[\]})]) | (?:<|&lt;|[\[{(])[\W_a-zA-Z]* | <[@#!h].* | .*\[redacted.*
      | (?i: .*(?:\*{3}|x{4}|\.{3}|…|•{3}).* | x+ | (?:your|example|insert|dummy|some|enter)[a-z_ -]*
           | (?:(?:my|the|a|db|new|old|user|api|access|secret)[_ -]?)?(?:pass(?:wo?r?d)?|pwd?|secret|token|key|value) )
      | [\W_]+""",
    re.VERBOSE,
)
# Things that have digits or symbols in them for another reason.
NOTATION = re.compile(
    r"""(?:https?|s3|gs|op|file|vault|arn):.* | (?:~|\.{1,2})?/[\w.-]+/[\w./-]* | ~?\.?/[a-z._-]+ | [A-Z]:\\.*
      | [\w.+-]+@[a-z\d-]+(?:\.[a-z]{2,10})+ | [@#][A-Za-z][A-Za-z._'’-]* | @[UW][A-Z\d]{8,}
      | --.* | \#\d+ | :[a-z_\d+-]+:?
      | [\w./-]+\.(?:json|ya?ml|txt|env|pem|md|py|[jt]s|conf|ini|com|org|io|net|html|pdf|sh|toml|xml|properties)
      | [A-Z]{2,10}-\d{1,6} | v?\d+(?:\.[\dx]+)+[\w-]* | \d{4}-\d\d-\d\d\S* | \d\d?/\d\d?(?:/\d+)? | [$€£]\d[\d.,]*\w?
      | (?i: \d{1,4}[+%]?(?:-\d+)?-?(?:[a-z]{1,2}|days?|hours?|hrs|(?:min|sec|char|digit|bit|byte|month)\w*)
           | (?:sha|md|aes|rsa|utf|base|pbkdf|argon|oauth|[hre]s|ed|ipv|tls|x|erc|scram-sha|iso)
             -?\d+[a-z\d]{0,3}(?:-\w+)?
           | 1password\w* | 1pass | lastpass | keepass\w* )""",
    re.VERBOSE,
)
CODE = re.compile(r"[A-Za-z_][A-Za-z_]*(?:(?:\.|::|->|_)[A-Za-z_]+)*(?:[(\[<].*)?")
# What is said of a password, as in "the password is wrong", and what configuration and type annotations put there.
REMARKS = frozenset(
    """
    above absent admin again all also always and another any anything available back bad below blank bool boolean bytes
    broken char clear correct default different disabled done down either else empty enabled enough error everywhere
    fail fake false fine first for from good gone great hard have here hidden how inactive incorrect insecure inside
    int integer into invalid its just known last later long longer lost mandatory mine more necessary need never new
    next nil none not nothing now null number off okay old once only optional ours out over pass plain plaintext
    cleartext present private prompt public random ready reset right safe same secure sent set short shorter should
    shown simple something somewhere stale still str string strong stronger sufficient temporary text that the their
    theirs them then there these this those today tomorrow too true unique unknown unset used valid varchar visible
    weak what when where which will with without work works written wrong yes yesterday you your yours bcrypt scrypt
    easy important irrelevant secret sensitive fun open case forgotten given taken stolen sorry thanks please
    """.split()
)
REMARK_ENDINGS = ("ed", "ing", "ly", "able", "ible", "less", "ive", "tion", "ous", "ful", "n't", "n’t")


def looks_random(value: str) -> bool:
    """Generated text keeps switching between digits, capitals and small letters, as words and names do not."""
    if UUID.search(value):
        return True
    runs = RUN.findall(value)
    letters = sum(map(len, runs))
    if letters < 10 or sum(map(len, CAPITALISED.findall(value))) > 0.65 * letters:
        return False
    switches = sum(len(PIECE.findall(run)) - 1 for run in runs) / letters
    if any(map(str.isdigit, value)):
        return switches >= 0.22 or any(len(run) >= 20 and not run.isdigit() for run in runs)
    return switches >= 0.33 or (switches >= 0.18 and 0.3 <= sum(map(str.isupper, value)) / letters <= 0.8)


def mixes_in_digits(value: str) -> bool:
    return bool(LETTER_BY_DIGIT.search(value))


def is_placeholder(value: str) -> bool:
    return bool(PLACEHOLDER.fullmatch(value))


def is_notation(value: str) -> bool:
    return bool(NOTATION.fullmatch(value)) and not (value.startswith("/") and looks_random(value))  # base64 has slashes


def is_code(value: str) -> bool:
    """A call, or a name with parts."""
    return bool(CODE.fullmatch(value)) and not value.isalpha()


def is_remark(word: str) -> bool:
    return word.lower() in REMARKS or word.lower().endswith(REMARK_ENDINGS)


def looks_like_password(value: str) -> bool:
    """As people make passwords: a word with digits or symbols in it, or several words run together."""
    words = re.split("[-_./]", value)
    if len(value) < 5 or not (value.isascii() or mixes_in_digits(value)) or is_notation(value):
        return False
    if all(word.isalpha() for word in words):
        return looks_random(value) or (value.count("-") >= 2 and not any(map(is_remark, words)))
    has_symbol = any(each in "!@#$%^&*+=?~" for each in value.rstrip("!?"))
    return (has_symbol or any(map(str.isdigit, value))) and any(map(str.isalpha, value)) and not is_code(value)
