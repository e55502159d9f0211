"""Credentials that their shape or their context gives away: tokens, keys, URLs, commands and card numbers."""

import re
from collections.abc import Iterator

from memory.screening import Span
from memory.screening.values import is_placeholder, looks_like_password, looks_random

# The commonest tokens count at any length, as one that was cut short is still part of a secret.
TOKENS = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        xox[a-z](?:\.xox[a-z])?-(?=\w{0,20}\d)[\w-]{8,} | xapp-\d-[\w-]{8,}
      | gh[pousr]_[A-Za-z0-9]{20,} | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,} | ya29\.[\w-]{20,}
      | [sr]k_(?:live|test)_[A-Za-z0-9]{10,} | whsec_\w{16,} | (?:dapi|key-)[0-9a-f]{32} | ATATT[\w=-]{30,}
      | SG\.[\w-]{16,64}\.[\w-]{16,} | (?<![_-])eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]*
      | (?P<if_random>(?:sk-|sk_|glpat-|github_pat_|hf_|npm_|pypi-|lin_api_|ntn_|lore_)[\w-]{20,})
    )""",
    re.VERBOSE | re.ASCII,
)
# In JSON a key's lines end in a written \n, and in a quotation they begin with >.
KEY_BREAK = r"(?:\s|\\[rn]|>|&gt;|```){1,40}+"
PRIVATE_KEY = re.compile(
    rf"""-{{4,5}}\ ?BEGIN\ [A-Z\d ]{{0,30}}PRIVATE\ KEY(?:\ BLOCK)?\ ?-{{4,5}}
        (?:{KEY_BREAK}(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{{0,100}}){{0,3}}
        (?:{KEY_BREAK})?[A-Za-z0-9+/=]{{16,}}+(?:{KEY_BREAK}[A-Za-z0-9+/=]{{24,}}+)*+
        (?:(?:{KEY_BREAK}[A-Za-z0-9+/=]{{1,80}}+){{0,3}}(?:{KEY_BREAK})?-{{4,5}}\ ?END\ [A-Z\d ]{{0,40}}-{{4,5}}
          | {KEY_BREAK}[A-Za-z0-9+/]{{1,23}}={{1,2}})?""",
    re.VERBOSE,
)
URL_PASSWORD = re.compile(r"://(?P<user>[^\s/:|<>]{0,200}):(?P<value>[^\s|]{1,300})@(?=[\w\[$<{])")
ARGUMENT = r"""(?:'(?P<single>[^'\n]{1,200})'|"(?P<double>[^"\n]{1,200})"|(?P<bare>[^\s'"`-][^\s'"`]{0,200}))"""
SAME_COMMAND = r"\b(?:[^\n|;]|(?<=\\)\n){0,300}?\s"
# Each pattern is tried only on text that holds its key. The last group that matched is the credential.
IN_CONTEXT = {
    "hooks.slack.com": re.compile(r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/-]+)"),
    "/webhook": re.compile(r"(?:discord(?:app)?\.com/api/webhooks|office\.com/webhookb2)/([\w@/-]+)"),
    "bearer ": re.compile(r"(?i)\bbearer (?=[\w.~+/=-]{0,100}[\d=])([\w.~+/=-]{12,})"),
    "authorization": re.compile(
        r"""(?i)authorization["']?: ?["']?(?:basic|token|bearer|apikey|bot) ([\w.~+/=:-]{12,})"""
    ),
    "cookie": re.compile(
        r"""(?i)\bcookie: ?([\w.-]{1,60}=[^\s;'"]{16,2000}(?:; ?[\w.-]{1,60}=[^\s;'"]{1,2000}){0,30})"""
    ),
    "curl": re.compile(rf"""\bcurl{SAME_COMMAND}(?:-u ?|--user[ =])["']?[^\s:'"]{{0,100}}:([^\s'"`]{{1,200}})"""),
    "mysql": re.compile(rf"\bmysql(?:dump|admin|sh)?{SAME_COMMAND}-p{ARGUMENT}"),
    "mariadb": re.compile(rf"\bmariadb{SAME_COMMAND}-p{ARGUMENT}"),
    " login": re.compile(rf"\b(?:docker|podman|az|oc|cf|registry) login{SAME_COMMAND}-p ?{ARGUMENT}"),
    "mongo": re.compile(rf"(?<![\w-])mongo(?:sh|dump|restore|export|import)?{SAME_COMMAND}-p (?!\d+:\d){ARGUMENT}"),
    "sshpass": re.compile(rf"\bsshpass -p ?{ARGUMENT}"),
    "-cli": re.compile(rf"\b(?:redis|valkey)-cli{SAME_COMMAND}-a {ARGUMENT}"),
    "sqlcmd": re.compile(rf"\bsqlcmd{SAME_COMMAND}-P ?{ARGUMENT}"),
    "ldap": re.compile(rf"\bldap(?:search|add|modify|whoami){SAME_COMMAND}-w {ARGUMENT}"),
    "htpasswd": re.compile(rf"\bhtpasswd -[a-zA-Z]{{0,3}}b[a-zA-Z]{{0,3}} \S{{1,200}} \S{{1,100}} {ARGUMENT}"),
    "identified ": re.compile(r"""(?i)\bidentified (?:with \w{1,40} )?by ['"]([^'"\n]{1,200})['"]"""),
    "password '": re.compile(r"(?:\bPASSWORD|(?i:(?:with|encrypted|login) password)) '([^'\n]{1,200})'"),
    "smb": re.compile(rf"""\bsmb(?:client|get){SAME_COMMAND}-U ?["']?[^\s%]{{1,100}}%([^\s'"`]{{1,200}})"""),
    "auth": re.compile(r"""(?i)auth ?=? ?[(\[]["'][^"'\n]{1,100}["'], ?["']([^"'\n]{1,200})["']"""),
    "-stdin": re.compile(rf"\becho (?:-n )?{ARGUMENT} ?\|[^\n]{{0,200}}--password-stdin"),
}
URL_TOKEN = re.compile(r"https?://([\w.-]{20,200}):?@")
ACCOUNT_AT_HOST = re.compile(
    r"(?<![\w/:.-])(?!mailto)[a-z][\w.-]{1,40}:([^\s:/<>|]{5,100})@(?:tcp\(|[a-z][\w-]{0,60}[.:]|\d+\.\d+\.\d+\.\d)"
)
AFTER_EMAIL = re.compile(
    r"@[a-z\d-]{1,60}(?:\.[a-z]{2,10}){1,3}>? ?(?:[/|:]|- ) ?([^\s,`]{5,60})(?=[,`]| ?$)", re.MULTILINE
)
AWS = re.compile(r"AKIA|ASIA|\b(?:AWS|aws)")
AWS_SECRET = re.compile(r"(?<![\w/+.-])[A-Za-z0-9/+]{40}(?![\w/+=-])")
CARD = re.compile(r"(?<![\w/=#.:+-])(?<!\d )[2-6]\d{3}([ -]?)(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5})(?![\w/]|[.-]\d)")
CARD_ISSUERS = re.compile(r"4|5[1-5]|2[2-7]|3[04-8]|6[0245]")


def shaped_spans(text: str) -> Iterator[Span]:
    yield from (each.span() for each in TOKENS.finditer(text) if not each["if_random"] or looks_random(each[0]))
    if "PRIVATE KEY" in text:
        yield from (each.span() for each in PRIVATE_KEY.finditer(text))
    if "@" in text:
        yield from (each.span("value") for each in URL_PASSWORD.finditer(text) if is_url_password(each))
        yield from (each.span(1) for each in URL_TOKEN.finditer(text) if looks_random(each[1]))
        yield from (each.span(1) for each in AFTER_EMAIL.finditer(text) if is_password_after_email(each))
        yield from (each.span(1) for each in ACCOUNT_AT_HOST.finditer(text) if looks_like_password(each[1]))
    lower = text.lower()
    for match in (each for hint, pattern in IN_CONTEXT.items() if hint in lower for each in pattern.finditer(text)):
        if not is_placeholder(match[match.lastindex or 0]):
            yield match.span(match.lastindex or 0)
    if AWS.search(text):  # the secret has no mark of its own. A commit's hash is as long, but has no capitals
        yield from (
            each.span() for each in AWS_SECRET.finditer(text) if looks_random(each[0]) and not each[0].islower()
        )
    yield from (each.span() for each in CARD.finditer(text) if is_card_number(re.sub(r"\D", "", each[0])))


def is_url_password(match: re.Match[str]) -> bool:
    """In `https://example.com:8080/a@b`, what follows the colon is a port and a path."""
    is_port = re.match(r"(?:\d{2,5}|\W{1,2}\w{1,20}\W?|port)[/?,;>)\"']", match["value"], re.IGNORECASE)
    return not (is_port or is_placeholder(match["value"]))


def is_password_after_email(match: re.Match[str]) -> bool:
    """Not the path in `git@example.com:team/repo2`."""
    return " " in match[0] and "/" not in match[1] and looks_like_password(match[1])


def is_card_number(digits: str) -> bool:
    """Check the issuer's prefix, the length and Luhn's check digit."""
    total = 0
    for position, digit in enumerate(reversed(digits)):
        weighted = int(digit) * (2 if position % 2 else 1)
        total += weighted // 10 + weighted % 10
    return total % 10 == 0 and bool(CARD_ISSUERS.match(digits)) and (len(digits) == 16 or digits[0] == "3")
