"""The ways in which people ask to be caught up, as patterns for lower-case text."""

import re

from memory.text.terms import STOP_WORDS, stem


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})(?!\w)")


# These say what is wanted, whatever else is said around them.
ABSENCE = (
    r"catch (?:\w+ ){0,2}up|catch-?up|caught up|fill (?:me|us) in|up to (?:speed|date on)|brief (?:me|us)|update me|"
    r"(?:i|we|i've) miss(?:ed)?|(?:need to|should(?: i)?) (?:know|be aware of)|loop me in"
)
SUMMARY = (
    r"summari[sz]\w+|summary|sum (?:\w+ ){0,2}up|recap|tl:? ?dr|run-?down|round-?up|gist|highlights|take-?aways?|"
    r"(?:short|quick) version|in a nutshell|boil (?:\w+ ){0,2}down|condense|low-?down|cliff'?s? ?notes|bottom line|"
    r"(?:write|take|give)(?: \w+){0,2} minutes|(?:key|main) points|digest (?:of|for)|a digest|synopsis|debrief"
)
OWED = (
    r"(?:open|action|outstanding|pending) (?:items?|tasks?|actions?|points|loops)|to-?dos?|to do list|commitments|"
    r"(?:left|remain\w+|still needs?) to (?:do|be done)|loose ends|on the hook|owes?|follow-?ups|"
    r"on (?:\S+ ){1,2}(?:plate|list)"
)
OVERDUE = r"overdue|past due"
LOG = r"decisions? log|log of (?:\w+ )?decisions"

# These do so only where nothing else is asked.
NEWS = (
    r"happen(?:s|ed|ing)?|go(?:ing|ne) (?:on|down)|went (?:on|down)|discuss\w*|talk(?:ed|ing)? about|c[ao]me (?:up|"
    r"out)|"
    r"new|news|updates?|anything|overview|latest|outcome|upshot|conclusions?|land(?:ed)?|end(?:ed)? up|notes|minutes|"
    r"activity|covered|verdict|results?|big (?:topics|things)|topics|(?:this|that)(?: \w+){0,2} about|consensus|"
    r"get up to|story|this thread|explain this|"
    r"argu\w+|disagree\w*|debat\w+|positions|sides|know so far|what'?s next|context|background|state of (?:play|"
    r"things)|"
    r"(?:where (?:are we|do (?:we|things) stand))|status|progress"
)
DECIDED = r"decid\w+|decisions?|changed?|changes|agree(?:d|ing)?|settled?|concluded?|(?:get|got|been) resolved"
PROMISED = (
    r"promised?|commit(?:ted)? to|agreed? to do|sign(?:ed)? up|t(?:ake|aken|ook) on|volunteer(?:ed)?|supposed to|"
    r"assigned|open|outstanding|unresolved|unanswered|unfinished|pending|still to do|hanging|"
    r"waiting (?:on|for)|(?:needs?|ha(?:s|ve)) to do|sa(?:y|id) (?:\w+'d|\w+ (?:would|will))|doing what|do(?:es)? what|"
    r"needs? doing|next steps|tasks|dropp\w+ the ball|forgotten|homework"
)
CUES = any_of(ABSENCE, SUMMARY, OWED, OVERDUE, LOG, NEWS, DECIDED, PROMISED)

ABOUT = r"(?:about|on|for|with|of|re|regarding|around|related to|in)"
TOPIC = r"(?P<topic>[^?!,;]+?)(?:[?!,;]|\.(?:\s|$)| - | and (?:wh|how|is)|$)"
FINISHED = r"(?:done|fixed|sorted|resolved|solved|merged|finished|ready|shipped|released|out|blocked|stuck)"
STATUS = [
    rf"(?:^|\b(?:the|any|an?|'s|me|current|quick) |[,.] )(?:(?:status|latest|news|progress|updates?|movement|word)"
    rf"(?: update| check)?:? (?:of|on|for|with|re)|(?:current )?state of(?: play (?:on|with))?) {TOPIC}",
    rf"\bwhere (?:are|do|did|have) (?:we|things)(?: at| stand| g[eo]t to| land| end up)?(?: now)? (?:on|with) {TOPIC}",
    r"\bwhere(?: does| do| is| are|'?s) (?P<topic>.+?) (?:stand|at)\b(?: right)?(?: now| currently)?(?:[?,.]|$)",
    r"\bhow(?: is| are|'?s) (?P<topic>.+?) (?:going|coming(?: along)?|progressing|looking|shaping up)\b(?! to)",
    rf"\bhow (?:far(?: along)?|close) (?:are we|have we got|did we get) (?:with|on|to|from) {TOPIC}",
    rf"\bhow (?:far along|close) (?:is|are) (?P<topic>[^?,]+?)(?: to (?:being )?{FINISHED})?(?:[?,]|$)",
    r"\bwhat(?:(?: is|'?s) (?:happening|going on|up|the (?:deal|situation|holdup)) with|ever happened (?:to|"
    rf"with)) {TOPIC}",
    rf"\bwhat(?: is|'?s) (?:still )?(?:blocking|holding up) {TOPIC}",
    rf"(?:^|[,.?] )(?:is|are) (?P<topic>[^?,]+?) (?:still (?:blocked|stuck|broken)|on track|"
    rf"{FINISHED} (?:yet|now))\W*(?:$|or\b)",
    rf"^(?!wh|how|is |are |does |did |can )(?P<topic>[^?,]+?)\W+(?:status|any (?:updates?|news|progress)|"
    rf"where are we|{FINISHED} yet)\W*(?:$|or\b)",
    rf"^status:? (?!page|code|meeting){TOPIC}",
]
EXPERTS = [
    r"\b(?:who|anyone|anybody)(?: \w+){0,3} (?:knows?|understands?)(?: the most| most| a lot| anything| much)?"
    # "Does anyone know the wifi password?" wants the password, and no expert.
    r"(?: about| (?:their|his|her) way around|(?! (?:the|our|my|an?|of)\b(?!.*\b(?:best|well)\b)))"
    rf" (?!(?:if|whether|how|wh\w+)\b){TOPIC}",
    r"\bwho(?:'?s|'d| \w+){0,7} (?:ask|talk to|speak to|ping|go to|bug|contact|reach out to|help(?: me)?) "
    rf"(?:about|on|re|regarding|with|for help with) {TOPIC}",
    r"\b(?:who|anyone|anybody)(?:'?s| \w+){0,4} (?:experts?|go-to(?: person)?|best person|right person|familiar|"
    rf"knowledgeable|experienced?|expertise|context|has worked|dealt) (?:{ABOUT} |(?=\w+ing )){TOPIC}",
    r"\bwho(?:'?s| is| are) (?:our|the) (?:resident |local )?(?P<topic>.+?) (?:experts?|guru|person|people)\b(?! wh)",
    r"\b(?:questions?|help) (?:about|on|with) (?P<topic>[^?,.]+?)\W+who (?:\w+ ){1,3}(?:ask|talk to|ping|knows)\W*$",
]
ACTIVITY = (
    r"\bwhat(?:'?s| (?:has|have|is|am|was|did|else)){0,2} (?P<who>.{1,60}?) (?:been )?(?:mostly |mainly )?"
    r"(?:work(?:ing|ed)? on|up to|busy with|focus(?:ed|ing) on|(?<=been )doing|(?:done|contributed)(?= on| so far)|"
    r"(?<=been )(?:involved in|spending))\b"
)
THREAD = any_of(r"(?:this|the|that|whole) (?:thread|conversation|convo|discussion)", "above")
MEETING = any_of("meeting|chat|call|sync|stand-?up")
EVERYWHERE = any_of("everywhere|channels|workspace|anywhere")
FIRST_PERSON = any_of(r"i|i'\w+|my|mine|(?:on|to|for|from) me")
# Words that name no matter.
PLAIN = {
    stem(word)
    for word in (
        *STOP_WORDS,
        *"""please pls plz lore hey hi ok okay thanks thx quick quickly short brief briefly give get got tell show list
        let need want like know up out off away back here channel thread conversation convo discussion whole above
        everything anything something thing stuff item important big main key major worth notable interesting else
        since during over between until through past last latest recent lately far now still currently right yet ago
        while meeting chat call sync standup stand-up team people folks guys everyone anyone anybody someone whats im
        ive id made make go gone said say actually exactly really end finally long read not no haven't hasn't didn't
        isn't done left remaining sorry week month day today tonight early mid late start beginning bullet point few
        version around across project general fact canvas message own owner next one two three couple ever much many
        remind bring write sentence line word only particular significant overall basically roughly anywhere everywhere
        workspace mine myself attention take taken put final earlier previous most lot bit look see ball forget
        honestly again already behind night morning evening question hand""".split(),
    )
}
