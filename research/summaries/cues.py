"""How English chat sounds when it settles, promises, asks or only chatters. For summaries with no language model."""

from research.patterns import pattern

WORK = (
    r"(?:do|take|write|send|open|create|file|prepare|draft|review|look|check|fix|add|update|post|publish|merge|work|"
    r"handle|run|set|ping|ask|reach|follow|schedule|make|put|start|finish|submit|push|test|investigate|share|email|"
    r"talk|type|pick|book|call|close|remove|move|bring|release|cut|deploy|implement|contact|document|organi[sz]e|"
    r"present|announce|clean|rebase|revert|sort|order|invite|get (?:\w+ ){0,3}(?:done|out|up|ready|back|to|merged)|"
    r"have (?:a look|(?:\w+ ){1,4}(?:by|ready)))"
)
FILLER = r"(?:(?:also|just|then|now|still|definitely|go ahead and|try (?:to|and)|need to|be able to|happily) ){0,2}"
PROMISES = pattern(
    rf"\b(?:I'll|I will|I'm (?:going|happy|planning) to|I am (?:going|happy|planning) to|I'm gonna|I plan to|I can|"
    rf"I volunteer to|^will|^happy to) {FILLER}{WORK}\b|^(?:\w+\W+)?(?:will do|on it|I'm on it|leave it with me)\b|"
    r"\bassign (?:it |this |that )?to me\b"
)
AHEAD = pattern(r"'ll\b|\b(?:will|by|due|until|till)\b")
AT_ONCE = pattern(r"\b(?:now|right away|in a (?:sec|second|minute|moment|bit|few)|shortly|quickly)\b")
SETTLES = pattern(
    r"\b(?:(?:we|we've|we have|I've|I have|team) (?:\w+ly )?(?:decided|agreed|settled|chose|chosen)|decision(?: is|:)|"
    r"(?:it's|that's|it is) (?:decided|settled|agreed)|consensus is|(?:we have|there is|there's) (?:a )?consensus|"
    r"let's (?:just |then )?(?:go (?:with|for|ahead)|do|keep|use|move|drop|remove|close|merge|postpone|table|skip|"
    r"cancel|stick|switch|leave|make|add|release|ship|plan|aim|wait)|(?:we're|we are|we'll be) "
    r"(?:going (?:with|to)|moving|switching|dropping|keeping|skipping|cancell?ing|postponing|releasing)|"
    rf"we(?:'ll| will) {FILLER}(?:go with|use|keep|drop|skip|switch|stick|wait|{WORK})|so we (?:go|keep|do|drop|use|"
    r"move|leave|merge|close|remove)|(?:is|are|has been|have been|was) (?:now |officially )?(?:moved|postponed|"
    r"cancell?ed|rescheduled|approved|authori[sz]ed|released|published|live)|(?:is|are) (?:now )?out[.!]|"
    r"we (?:have |just )?(?:released|published|changed|moved|switched)|from now on|going forward|the plan is|"
    r"deadline is|no objections?|we have (?:an )?agreement|(?:vote|motion) (?:has )?(?:passed|carries))"
)
UNSURE = pattern(
    r"\b(?:if|maybe|might|perhaps|probably|whether|unless|not sure|wonder\w*|would|hope\w*|guess|once|when|assum\w+|"
    r"either|or we|e\.g|suppose)\b"
)
ABOUT_THE_MEETING = pattern(
    r"\b(?:move (?:on|to (?:the )?(?:discussion|next))|that's (?:it|all) for today|quick round|moving on|next (?:item|"
    r"topic|one|issue)|(?:close|end|call|start) (?:the|this) (?:meeting|chat)|"
    r"call it (?:here|a day|a night)|anything else|who's around|wait (?:a|another) (?:few|couple|min)|"
    r"take a (?:look at the agenda|break))"
)
AGREES = pattern(
    r"^(?![^\n]*\b(?:but|though|however)\b)(?:\w+\W+)?(?::?\+1|👍|agreed?|i agree|(?:that )?(?:sounds|seems) "
    r"(?:good|great|fine|reasonable|like a plan)|lgtm|sgtm|works for me|fine (?:by|with) me|good (?:idea|plan)|"
    r"let's do)"
)
POINTS_BACK = pattern(r"\b(?:it|that|this|them|those|so|one)\b(?= *(?:[.,!?]|$|then|now|to|for|in|on|up|out|after|by))")
ASKS_EVERYONE = pattern(
    r"\b(?:any(?:one|body)|some(?:one|body)|should we|do we|can we|shall we|are we|thoughts|opinions|volunteers?|"
    r"takers|objections?|how (?:do|can|should)|is there|who (?:can|wants|will))\b"
)
REQUESTS = pattern(r"\?|\b(?:please|pls|can you|could you|would you|need you|your (?:review|input|thoughts))\b")
BLOCKS = pattern(
    r"\b(?:block(?:ed|ers?|ing)|waiting (?:on|for)|stuck|on hold|held up|depends on|still (?:need|missing|fail)\w*|"
    r"not (?:\w+ )?yet)\b"
)
NEW_TOPIC = pattern(
    r"^\W*(?:(?:ok(?:ay)?|so|alright|cool|good|great|and)\W+){0,2}(?:next\b|moving on|let's (?:start|move|talk|look)|"
    r"(?:first|second|last|final|another|other) (?:one|item|topic|issue|thing|up)|on to\b)|\bis next\b|"
    r"^\*[^*\n]{3,80}\*"
)
GREETS = pattern(
    r"^\W*(?:hi|hello|hey|good (?:morning|evening|night)|welcome|thanks|thank you|thx|bye|see you|sorry|congrat\w+|"
    r"cheers|lol|haha)\b"
)
SOCIAL = pattern(
    r"\b(?:pizzas?|cakes?|donuts|doughnuts|cookies|snacks|lunch|coffee|drinks|beers?)\b.{0,60}"
    r"\b(?:kitchen|anyone|who's in|(?:is|are) here|help yoursel\w+|on me|downstairs|today|tonight|friday)\b|"
    r"\b(?:order\w*|grab\w*|bring\w*|brought|get(?:ting)?|free|anyone (?:for|want\w*|up for)) (?:\w+ ){0,2}"
    r"(?:pizzas?|cakes?|donuts|doughnuts|snacks|lunch|coffee|drinks|beers?)\b|\bhappy (?:birthday|friday|holidays)\b"
)
OWN_WORK = pattern(
    r"\b(?:I|I've|I have|I'm|I am) (?:(?:just|also|been|already|now|still|currently) ){0,2}(?:work\w+|wr[io]t\w+|"
    r"open\w+|"
    r"creat\w+|add\w+|fix\w+|start\w+|finish\w+|updat\w+|implement\w+|prepar\w+|test\w+|draft\w+|made|built|sent|"
    rf"push\w+|submit\w+|look\w+ into)\b|\bmy (?:pr|draft|branch|proposal|patch)\b|\bI(?:'ll| will) {FILLER}{WORK}\b"
)
BECAUSE = pattern(r"\b(?:because|the reason|due to|so that|that way)\b")
HEDGES = pattern(
    r"\b(?:I (?:think|mean|guess|feel|suppose|wonder|don't know)|maybe|perhaps|probably|not sure|imo|imho|afaik|tbh|"
    r"kinda|hm+|ugh|lol)\b"
)
CONTINUES = pattern(
    r"^\W*(?:yeah|yes|yep|no|nope|oh|ah|well|but|and|or|because|which|either|also|then|though|like|if|right|sure|it|"
    r"it's|that|that's|they|those|he|she|there|same|otherwise|plus)\b"
)
PROGRESS = pattern(
    r"\b(?:(?:it|that|this) (?:works|worked)|works now|solved|resolved|workaround|decided|conclusion|in summary|"
    r"to sum up|merged|released|shipped|landed|published|deployed|finished|done|fixed|ready|closed|opened|approved|"
    r"postponed|delayed|scheduled|planned|on track|in progress|working on|(?:is|are) (?:now|out|live|up)|turns out|"
    r"the (?:problem|issue|plan|fix|cause) (?:is|was)|I (?:propose|suggest|found)|update:|status)\b"
)
NEEDS_HELP = pattern(r"\?|\b(?:not (?:\w+ )?(?:familiar|able)|no (?:idea|clue)|don't know|new to|unable to|any help)\b")
SHORT_NOTICE = pattern(r"\b(?:today|tonight|tomorrow|this (?:morning|afternoon|evening)|after (?:the|this) meeting)\b")
# "The limit is 300", "Sam owns the help centre" or "We raised it to 500": what a value needs around it to be a fact.
STATES = pattern(
    r"^\W*+(?:(?!(?:I|we|you|it|that|this|there|so|what|here)\b)\S{1,40} ){1,7}(?:[a-z]+s (?:at|on|in|from|until)|is|"
    r"are|will be|costs?|lasts?|owns|leads|"
    r"runs|"
    r"handles|takes over|starts?|ends?|moves?|moved|goes|ships?|launches)\b|"
    r"\b(?:changed|raised|raising|cut|cutting|lowered|moved|moving|push(?:ed|ing)|switched|set) (?:\S+ ){0,8}to\b|"
    r"\b(?:deadline|due|change of plan)\b"
)
PROPOSES = pattern(
    r"\b(?:I (?:would |'d )?(?:propose|suggest|vote)|my proposal|proposal:|how about|shall we|"
    r"(?<!if )(?<!whether )we should|"
    r"(?:I'm|I am) inclined to|let's)\b"
)
