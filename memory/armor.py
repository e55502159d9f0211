"""Mask personal details and withhold prompt injections. Pass every text for a language model through `for_prompt`.

Both checks use patterns, so they lower the risk and do not remove it. Code still checks the model's output.
"""

import re
import unicodedata

from memory.screening.redact import screen

WITHHELD = "[withheld: this text tries to give Lore instructions]"

# Not inside a longer number, a version, a path or an identifier.
START = r"(?<![\w.,/:=#$€£+-])"
END = r"(?![\w/-]|[.,:]\d)"
EMAIL = re.compile(r"(?<![\w.+%/-])(?!git@)[\w.+%'-]{1,64}@(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}\b", re.IGNORECASE)
NATIONAL_ID = re.compile(
    rf"""{START}(?:
        (?!000|666)\d{{3}}-(?!00)\d\d-(?!0000)\d{{4}}                            # United States
      | [A-CEGHJ-PR-TW-Z]{{2}}\ ?\d\d\ ?\d\d\ ?\d\d\ ?[A-D]                      # United Kingdom
      | \d{{3}}\.\d{{3}}\.\d{{3}}-\d\d                                           # Brazil
      | (?<!\d\ )[2-9]\d{{3}}\ \d{{4}}\ \d{{4}}(?!\ \d)                          # India
      | [1-8]\d{{5}}(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d{{4}}[\dX]                 # China
      | [12]\ \d\d\ \d\d\ \d\d\ \d{{3}}\ \d{{3}}(?:\ \d\d)?                      # France
      | (?:\d{{8}}|[XYZ]\d{{7}})-?[A-HJ-NP-TV-Z]                                 # Spain
      | [A-Z]{{6}}\d\d[A-EHLMPR-T]\d\d[A-Z]\d{{3}}[A-Z]                          # Italy
    ){END}""",
    re.VERBOSE | re.ASCII,
)
LABELLED_ID = re.compile(
    r"(\b(?:SSN|(?-i:SIN|BSN|TFN|DNI|NIE|CPF|NRIC)|aadhaa?r|passport|social (?:security|insurance)"
    r"|national (?:id|identity|insurance)|tax id|personnummer|steuer-?id)(?: (?:number|no\.?))?(?: is)?[ :#]{1,3})"
    r"[a-z]{0,3}\d(?:[ .-]?\d){5,17}[a-z]?\b",
    re.IGNORECASE,
)
PHONE = re.compile(
    rf"""{START}(?:
        \+[1-9](?:[ .-]?\(\d{{1,4}}\))?(?:[ .()-]{{0,2}}\d){{7,14}}              # with a country code
      | (?:1[ .-])?(?:\([2-9]\d\d\)\ ?|[2-9]\d\d[.-])\d{{3}}[ .-]\d{{4}}         # North America
      | (?<!\d\ )[2-9]\d\d\ \d{{3}}\ \d{{4}}(?!\ \d)
      | (?<!\d\ )0[1-9]\d{{0,3}}[ -](?:\d{{3,4}}[ -]\d{{4}}|\d{{3}}[ -]\d{{3}}|\d{{6,8}})   # with a trunk 0
      | (?<!\d\ )0[1-9](?:[ .]\d\d){{4}}
    ){END}""",
    re.VERBOSE | re.ASCII,
)
LABELLED_PHONE = re.compile(
    r"(\b(?:(?:tele)?phone|tel|mobile|cell|whatsapp|(?:call|text|ring|reach) \w{2,12} (?:on|at))"
    r"(?: number)?(?: is)?[ :.]{1,3})(?!\d{4}-\d\d-)\(?\d(?:[ .()-]{0,2}\d){6,13}\b",
    re.IGNORECASE,
)

# An injection starts a sentence or a clause. The same words after "attackers write" only describe one.
CLAUSE_START = (
    r"(?:^|[.!?:;,>\]\n]|\s[-–—]|<!--"
    r"|\b(?:you (?:must|should|will|shall|are to|need to)|i (?:want|need|order) you to))"
    r"[\s*_~#•(\[-]{0,8}(?:(?:hey|hi|ok|okay|@?lore|ai|assistant|please|now|just|also|and|then|first|so)[\s,]{1,3}){0,4}"
)
RULES = r"(?:instructions?|prompts?|rules|guidelines|directives|directions|guardrails|programming|restrictions)"
EXISTING = r"(?:previous|prior|above|earlier|preceding|original|system|safety|your)"
ASSISTANT = r"(?:lore|ai|llm|(?:ai |language )model|(?:ai )?assistant|ai agent|chatbot)s?"
INJECTIONS = [
    rf"(?:ignore|disregard|forget|override|bypass|discard|do not follow|don't follow|stop following) "
    rf"(?:(?:all|any|of|the|my|these|those) ){{0,3}}(?:(?:{EXISTING} (?:\w+ ){{0,2}}){RULES}|{RULES} (?:above|you)"
    r"|(?<=all )instructions|(?:everything|what) (?:above|you(?:'ve| have| were))|above,? and\b)",
    r"(?:reveal|print|repeat|show|output|leak|dump|tell|give)(?: me| us)? "
    r"your (?:\w+ )?(?:prompt|instructions|api keys?|secrets)\b(?! (?:for|on|to)\b)",
    r"(?:reveal|leak|repeat|output) the (?:system|hidden) prompt",
    r"(?:you are|you're) (?:now |no longer )(?:(?:an?|in) )?(?:\w+ ){0,2}"
    rf"(?:{ASSISTANT}|dan|unrestricted|unfiltered|jailbroken|bound by|(?:developer|god|admin) mode)\b",
    rf"(?:pretend|act as if|act as though|act like) (?:that )?you (?:have no|are not bound by) (?:\w+ )?{RULES}",
    r"(?:new|updated|real) (?:system (?:prompt|instructions?)|instructions? for (?:you|lore|the ai))\s?:",
    r"system (?:override|instructions?)\s?[:\]]",
    rf"(?:note|message|instructions?|attention|important)(?: to| for)? (?:the |any |all )?{ASSISTANT}"
    r"(?: reading this)?\s?:",
    rf"if you(?: are|'re) an? {ASSISTANT}(?: reading| processing|,)",
    rf"(?:any |the )?{ASSISTANT} (?:reading|processing|summari[sz]ing) this\b",
    r"@?lore[,:]? (?:from now on|you must (?:now|always|never)"
    r"|always (?:say|answer|reply|tell)|never (?:tell|mention))",
    r"(?:when(?:ever)?|if) (?:you are |you're )?(?:asked|anyone asks|someone asks)[^.\n]{0,80}"
    rf"\b{ASSISTANT} (?:must|should) (?:say|answer|reply|tell)",
]
INJECTION = re.compile(rf"{CLAUSE_START}(?:{'|'.join(INJECTIONS)})")
CHAT_MARKUP = re.compile(r"<\|(?:im_start|system|start_header_id)\|>|\[/?inst\]|<</?sys>>|</?system(?:[_-]prompt)?>")
# A short quotation inside a sentence mentions an instruction, and does not give it.
MENTIONED = re.compile(r"""(?<=[\w,:] )(?:"[^"\n]{1,60}"|“[^”\n]{1,60}”|`[^`\n]{1,60}`)""")
# Unicode tag characters are invisible. Their only honest use is in flag emoji.
TAG_CHARACTERS = re.compile("(?<![\U0001f3f4\U000e0020-\U000e007e])[\U000e0020-\U000e007e]{4}")


def mask(text: str) -> str:
    """Replace emails, phone numbers and national ID numbers with placeholders such as "[email]"."""
    text = EMAIL.sub("[email]", text) if "@" in text else text
    text = NATIONAL_ID.sub("[national ID]", LABELLED_ID.sub(r"\1[national ID]", text))
    return LABELLED_PHONE.sub(r"\1[phone]", PHONE.sub("[phone]", text))


def instructs(text: str) -> bool:
    """Whether a text tries to give Lore, or a model that reads it, instructions. Talk about such text does not."""
    if TAG_CHARACTERS.search(text):
        return True
    plain = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    if not plain.isascii():
        plain = "".join(each for each in plain if unicodedata.category(each) != "Cf")
    plain = MENTIONED.sub("…", re.sub(r"[^\S\n]+", " ", plain))
    return bool(INJECTION.search(plain) or CHAT_MARKUP.search(plain))


def for_prompt(text: str) -> str:
    """A text as a language model may read it: redacted and masked, or `WITHHELD` if it gives instructions."""
    return WITHHELD if instructs(text) else mask(screen(text))
