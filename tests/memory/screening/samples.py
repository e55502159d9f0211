"""Messages with made-up secrets in them. In the files, «kind» is a secret and ⏎ a line break."""

import re
import string
import uuid
from pathlib import Path

from memory.screening.redact import screen

ALPHABETS = {
    "alnum": string.ascii_letters + string.digits,
    "base": string.ascii_letters + string.digits + "+/",
    "hex": "0123456789abcdef",
    "upper": string.ascii_uppercase + "234567",
    "digits": string.digits,
}
WORDS = "sunshine falcon walrus marmalade tiger copper horse battery staple dragon winter pickle otter maple".split()
CARDS = ["4111111111111111", "5555555555554444", "4012888888881881", "6011111111111117", "2223003122003222"]


def lines_of(name):
    return [line.replace("⏎", "\n") for line in Path(__file__).with_name(name).read_text().splitlines()]


def password(chance):
    word, other, number = *chance.sample(WORDS, 2), chance.randrange(10, 2030)
    generated = "".join(chance.choices(ALPHABETS["alnum"], k=6))
    return chance.choice(
        [
            f"{word}{number}",
            f"{word.title()}{number}!",
            f"{word.title()}{other.title()}#{number}",
            f"{word}-{other}-{number}",
            f"{word.title()}_{number}",
            word.title().translate(str.maketrans("aeios", "@310$")),
            f"{generated}{chance.choice('!#%^&*')}{generated[::-1].swapcase()}",
            "".join(chance.choices(ALPHABETS["alnum"], k=16)),
        ]
    )


def made_up(kind, chance):
    if sized := re.fullmatch(r"(alnum|base|hex|upper|digits)(\d+)", kind):
        return "".join(chance.choices(ALPHABETS[sized[1]], k=int(sized[2])))
    card = chance.choice(CARDS)
    return {
        "pw": password(chance),
        "word": chance.choice(WORDS),
        "phrase": " ".join(chance.sample(WORDS, 4)),
        "uuid": str(uuid.UUID(int=chance.getrandbits(128), version=4)),
        "card": card,
        "card4": chance.choice(" -").join(re.findall("....", card)),
    }[kind]


def try_out(template, chance):
    """A message, what screening makes of it, and whether every four characters of its secrets are gone."""
    parts = re.split("«(.*?)»", template)
    parts[1::2] = secrets = [made_up(kind, chance) for kind in parts[1::2]]
    screened, own = screen(message := "".join(parts)), template + "[redacted]"
    pieces = (secret[start : start + 4] for secret in secrets for start in range(len(secret) - 3))
    return message, screened, not any(piece in screened and piece not in own for piece in pieces)
