"""A scripted model that plays several agents, whose requests arrive in any order."""

import json
import re
from dataclasses import dataclass

from tests.scripted import Says

STAGES = {"Order these": "route", "Cross-examine": "examine", "write the verdict": "judge", "Fill in the": "draft"}


@dataclass
class Cue:
    agent: str
    stage: str
    text: str
    """All that it has been told."""
    results: list
    tools: list

    @classmethod
    def of(cls, request):
        system, *turns = request["messages"]
        agent = re.search(r"You are the agent ([\w-]+)", system["content"])
        return cls(
            agent[1] if agent else "",
            next((stage for words, stage in STAGES.items() if words in system["content"]), "answer"),
            "\n".join(each["content"] or "" for each in turns),
            [each["content"] for each in turns if each["role"] == "tool"],
            [each["function"]["name"] for each in request.get("tools") or []],
        )

    def number_of(self, words):
        return int(re.search(rf"^\[(\d+)\] .*{re.escape(words)}", self.text, re.MULTILINE)[1])

    def claim(self, text, *quotes):
        return {"text": text, "sources": [{"number": self.number_of(each), "quote": each} for each in quotes]}

    def answer(self, *claims, status="answered", replaced=(), **more):
        """Each claim is its text and then its quotations, or a dict as the model would write it."""
        claims = [each if isinstance(each, dict) else self.claim(*each) for each in claims]
        rest = {"replaced": list(map(self.number_of, replaced)), "nearest": [], "missing": "", "search": [], "read": []}
        return Says(json.dumps({"status": status, "claims": claims} | rest | more))

    def ranking(self, *names):
        return Says(json.dumps({"specialists": names}))

    def position(self, stance, advice, reason, citing=None, rejects=()):
        reasons = [self.claim(reason, citing or reason)]
        proposal = {"stance": stance, "recommendation": advice, "reasons": reasons, "disagrees_with": list(rejects)}
        return Says(json.dumps(proposal))


def play(model, part):
    model.will(lambda request: part(Cue.of(request)))


def answers(*claims, **more):
    """A step of a script: the model reader answers with these claims."""
    return lambda request: Cue.of(request).answer(*claims, **more)


def cues(model, stage):
    return [cue for cue in map(Cue.of, model.requests) if cue.stage == stage]


def calls(tool, **arguments):
    return Says(tool=(tool, arguments))
