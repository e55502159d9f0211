"""Tell thanks, greetings and a call for help from a question."""

import re

HELP = re.compile(
    r"(?:(?:hi|hello|hey|hiya|yo|howdy|good (?:morning|afternoon|evening)|morning)(?: there| lore)?[\s,.!]*)?"
    r"(?:(?:please |i need |can you |could you )?help(?: me)?(?: please)?|commands|usage|"
    r"(?:what|who) (?:are you|is (?:this|lore))(?: for)?|what (?:else )?(?:can|do) you (?:do|know|help(?: me)? with)"
    r"(?: for (?:me|us))?|what (?:can|should) (?:i|we) ask(?: you)?|what (?:are your|are the) commands|"
    r"how (?:do you|does (?:this|lore)) work|how (?:do|can) (?:i|we) use (?:you|this|lore)|how can you help(?: me)?|"
    r"are you (?:there|alive|working)|how are you)?[\s?.!]*",
    re.IGNORECASE,
)
THANKS = set("thanks thank thx ty tysm tnx cheers ta appreciate appreciated danke merci gracias".split())
FAREWELLS = set("bye goodbye night later".split())
ASSENT = set(
    """ok okay k kk cool great nice perfect awesome excellent brilliant amazing good got understood noted sense helpful
    helps helped useful lol haha wow sorry oops nevermind nvm mind worries see +1 sweet lovely""".split()
)
PADDING = set(
    """a ah all alright and bot buddy do for help i is it job just lore lot makes many mate much my needed never no oh
    one really s so super that the this to very was well what work you again done exactly""".split()
)
OBJECTION = re.compile(
    r"(?:no\W+)?(?:(?:that|this|it)(?:['’]s| is) )?(?:wrong|incorrect|not (?:right|true|correct)|out of date)\W*",
    re.IGNORECASE,
)
EMOJI = re.compile(r":[\w+-]+:")


def reply_to_small_talk(text: str) -> str:
    """What to say back. It is empty when the text says or asks anything more."""
    if OBJECTION.fullmatch(text):
        return "Sorry about that. Click Correct on my answer to say what is right."
    words = set(re.findall(r"\+1|\w+", EMOJI.sub("", text).lower()))
    if "?" in text or words - THANKS - FAREWELLS - ASSENT - PADDING:
        return ""
    if words & THANKS:
        return "You're welcome."
    is_bare = not words or (words & (FAREWELLS | ASSENT) and not re.match(r"(?:what|is|was|do)\b", text, re.IGNORECASE))
    return ":+1:" if is_bare else ""
