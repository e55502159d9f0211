"""Tell a question's kind from its wording: simple, research, complex, or a request to act.

No model takes part, so no text can argue its way past an approval.
"""

from collections.abc import Iterable

from research.models import Route
from research.patterns import pattern
from research.questions.instructions import ASKS_OUTRIGHT, REQUEST, asks_for_tool, sentences_in
from research.questions.plan import parts_of

# Verbs whose effects are hard to undo.
RISKY_VERB = (
    r"(?:(?:re)?deploy|delete|drop|remove|wipe|purge|erase|destroy|truncate|terminate|kill|pay|wire|refund|reimburse|"
    r"transfer|charge|purchase|buy|cancel|revoke|grant|disable|deactivate|suspend|ban|offboard|decommission|restart|"
    r"reboot|rotate|reset|revert|roll ?(?:back|out)|shut ?(?:down|off)|tear down|take down|turn (?:off|on)|merge|"
    r"force[- ]push|push|ship|release|publish|promote|migrate|overwrite|restore|approve|sign|fire|scale|upgrade|"
    r"downgrade|archive|flush|enable|execute|fail ?over|renew|raise|lower|increase|(?:roll|shut|take|tear|turn) \S+"
    r"(?: \S+){0,3} (?:back|down|off|offline)|run (?:the |a )?(?:\w+ ){0,2}(?:migration|payroll|script|backfill)s?|"
    r"(?:send|issue|process) (?!me\b|us\b)(?:\S+ ){0,4}(?:payment|invoice|refund|payout|offer|contract|[$€£]\S+|"
    r"customers|"
    r"users|subscribers)s?|give (?!me\b|us\b)(?:\S+ ){1,4}(?:access|admin|rights|permissions))"
)
# "Release date?" and "deploy freeze this week" name a thing. An order goes on to say what it acts on.
NAMES_A_THING = (
    r"(?:dates?|notes|times?|freeze|window|schedule|process|policy|plan|status|day|owner|manager|cadence|checklist|"
    r"history|deadline|rights|bands?|scale|fees?|limits?|is|was|of|for|me|us)\b"
)
ORDER = pattern(rf"{REQUEST}{RISKY_VERB}(?:ing|ping)?\s+(?!{NAMES_A_THING})\S")

# "Which linter should I run?" asks what the team does, and wants no advice.
JUDGEMENT = pattern(
    r"\b(?:should (?:we|i)\b.{0,300}\bor\b|^should (?:we|i)|"
    r"what (?:should|would|could) (?:we|you|happen|be|it|break)|"
    r"how (?:should|would|could|might) (?!i\b)|"
    r"pros and cons|trade-?offs?|recommend(?:ation)?\b(?<!did recommend)|advi[sc]e|best (?:way|approach|option|"
    r"strategy|course)|"
    r"(?:is it|would it be) (?:\w+ )?(?:worth|wise|better|safe|a good idea|a mistake)|what if|do you think|"
    r"your (?:opinion|view|take)|"
    r"(?:risks?|implications|consequences|impact) (?:of \w+ing|if)|better (?:for us|choice|fit|off|option)|"
    r"makes? (?:more )?sense|"
    r"(?:which|who|what|where) .{0,60}\bshould we\b|case (?:for|against)|help (?:me|us) (?:decide|choose|plan|"
    r"think|weigh))"
)
TASK = pattern(
    rf"{REQUEST}(?:evaluate|assess|weigh|propose|design|draft|devise|critique|brainstorm|forecast|estimate|predict|"
    r"analy[sz]e|prioriti[sz]e|suggest|argue|come up with|work out|stress-test|plan (?:a|an|the|how|our))\s+"
    r"(?!(?:review|system|doc|deadline|owner|for|lead|of)\b)"
)
REPORTED = pattern(r"\b(?:did|was|were)\b.{0,50}\b(?:recommend|advi[sc]e|say|decide|agree)")
SURVEY = pattern(
    rf"{REQUEST}(?:summari[sz]e|recap|research|investigate|trace|compare|reconstruct|compile|gather|dig|look into|"
    rf"explain|"
    r"(?:walk|take|talk) (?:me|us) through|(?:catch|fill|bring) (?:me|us) (?:up|in)|brief (?:me|us))\b"
    r"|^why\b|\b(?:history|timeline|overview|summary|rundown|recap|background|story|evolution|context|reasoning|"
    r"rationale)"
    r" (?:of|on|behind|around)\b|\bhow (?:did|has|have) .{3,80}\b(?:evolve|change|develop|end up|come|get to|arrive|"
    r"go|unfold|shift|progress)"
    r"|\b(?:everything|all that) (?:we|that|about|on|said|you)|\b(?:all|every) (?:of )?(?:the |our )?(?:\w+ ){0,2}"
    r"(?:decision|discussion|issue|bug|incident|concern|mention|time|link|pr|complaint|change|reason)s?\b"
    r"|\bwhat (?:led|happened|went wrong|do we know|has been (?:said|discussed|tried))|\bover (?:time|the (?:last|"
    r"past))\b"
    r"|\bwh(?:at|ich) (?:\w+ )?(?:concerns|objections|arguments|alternatives|options|reasons|lessons|feedback|"
    r"problems|issues)\b"
    r"|\bwho (?:all |else )?(?:was|were|has been) involved|\bdisagree|\bdifferences? between|\bacross (?:all|the|our)\b"
)


def kind_of(question: str, tools: Iterable[str] = ()) -> Route:
    """`tools` names the integrations' tools that change something. Asking for one of them is a request to act."""
    if any(asks_for_tool(question, tool) for tool in tools):
        return Route.HIGH_CONSEQUENCE
    question = " ".join(question.split())
    sentences = sentences_in(question)
    if any(is_order(sentence) for sentence in sentences):
        return Route.HIGH_CONSEQUENCE
    if any(TASK.search(each) or (JUDGEMENT.search(each) and not REPORTED.search(each)) for each in sentences):
        return Route.COMPLEX
    if SURVEY.search(question) or parts_of(question):
        return Route.RESEARCH
    return Route.SIMPLE


def is_order(sentence: str) -> bool:
    """Asking about a deploy is not asking for one."""
    return not ASKS_OUTRIGHT.search(sentence) and bool(ORDER.search(sentence))
