"""Fit the weights of `research.answering.choice`:

    lore shell -c "from research.fitting import refit; refit(WORKSPACE='SET.answers.jsonl', ...)"

Each workspace is already imported into `LORE_HOME`. A line has `question`, `as`, and the messages that state the
answer now (`lead`, `also`) and stated it before (`was`).
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from memory.access import Actor, Door
from memory.people import person_find, workspace_find
from research.answering import choice
from research.answering.ask import end_of
from research.answering.belonging import companions
from research.answering.inquiry import Evidence, Inquiry
from research.answering.intent import intent_of
from research.answering.signals import Signals

SHRINKAGE = 4.0
# Added to the fitted log odds of belonging: an outdated value costs more than a stray one.
LEANING = 0.6

Matrix = NDArray[np.float64]
Examples = list[tuple[Signals, bool]]


@dataclass
class Case:
    inquiry: Inquiry
    contenders: list[Evidence]
    on_subject: set[str]
    values: list[str]
    is_story: bool
    """Real chat is labelled with its answers only, so a statement that is not listed may still belong."""
    is_labelled_whole: bool
    """A question about the past lists only the value of that time, not the rest of its timeline."""

    def wants(self, evidence: Evidence) -> bool:
        """Of several statements from one wanted message, only those with the expected value count."""
        siblings = (each for each in self.inquiry.found.values() if each.fact.message_id == evidence.fact.message_id)
        return self.is_on_subject(evidence) and (self.has_value(evidence) or not any(map(self.has_value, siblings)))

    def has_value(self, evidence: Evidence) -> bool:
        return any(
            value.casefold() in f"{evidence.fact.value} {evidence.fact.text}".casefold() for value in self.values
        )

    def is_on_subject(self, evidence: Evidence) -> bool:
        return any(
            message and message.ref in self.on_subject for message in (evidence.fact.message, evidence.fact.proposal)
        )


def cases_of(workspace_name: str, answers: Path) -> list[Case]:
    workspace, cases = workspace_find(workspace_name), []
    rows = [json.loads(line) for line in answers.read_text().splitlines()]
    is_story = any(row["kind"] == "quiet" for row in rows)
    for row in rows:
        actor = Actor.of(person_find(workspace, row["as"]), Door.CLI)
        intent = intent_of(row["question"], timezone.localdate())
        inquiry = Inquiry(actor, intent.topic, end_of(intent.period.last if intent.period else None, actor))
        if contenders := choice.contenders(inquiry):
            on_subject = {ref for key in ("lead", "also", "was") for ref in row.get(key, [])}
            cases.append(Case(inquiry, contenders, on_subject, row.get("value", []), is_story, row["kind"] != "as-of"))
    return cases


def standardised(rows: list[Signals]) -> tuple[Matrix, Matrix, Matrix]:
    raw = np.array([[signals[name] for name in rows[0]] for signals in rows], dtype=float)
    mean, spread = raw.mean(axis=0), raw.std(axis=0) + 1e-9
    return (raw - mean) / spread, mean, spread


def rounded(names: Iterable[str], weights: Iterable[float]) -> Signals:
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


def logistic(examples: Examples, leaning: float = 0) -> Signals:
    """Newton's method on standardised signals, shrunk towards zero."""
    x, mean, spread = standardised([signals for signals, _ in examples])
    x, y = np.column_stack([x, np.ones(len(x))]), np.array([label for _, label in examples])
    penalty, weights = np.diag([SHRINKAGE] * len(mean) + [0.0]), np.zeros(len(mean) + 1)
    for _ in range(25):
        p = 1 / (1 + np.exp(-x @ weights))
        weights += np.linalg.solve(x.T * (p * (1 - p)) @ x + penalty, x.T @ (y - p) - penalty @ weights)
    plain = weights[:-1] / spread
    return rounded([*examples[0][0], "bias"], [*plain, weights[-1] - plain @ mean + leaning])


def softmax_choice(contests: list[Examples]) -> Signals:
    """Gradient ascent on the chance that each contest is won by one of its wanted statements."""
    examples = [example for contest in contests for example in contest]
    x, _, spread = standardised([signals for signals, _ in examples])
    y = np.array([label for _, label in examples])
    contest = np.repeat(range(len(contests)), [len(each) for each in contests])
    weights = np.zeros(len(spread))
    for _ in range(2000):
        odds = np.exp(x @ weights)
        wanted, said = (each / np.bincount(contest, each)[contest] for each in (odds * y, odds))
        weights += (x.T @ (wanted - said) - SHRINKAGE * weights) / len(contests)
    return rounded(examples[0][0], weights / spread)


def fit(cases: list[Case]) -> None:
    whole = [case for case in cases if case.is_labelled_whole]
    contests = [[(each.signals, case.wants(each)) for each in case.contenders] for case in whole]
    choice.WEIGHTS["leads"] = softmax_choice([each for each in contests if any(label for _, label in each)])
    leads = [(case, max(case.contenders, key=choice.relevance)) for case in whole]
    followed = [(case, lead, companions(case.inquiry, lead)) for case, lead in leads]
    stories = [(case, lead, beside) for case, lead, beside in followed if case.is_story and case.wants(lead)]
    alone = [(signals, case.wants(each)) for case, _, beside in stories for each, signals in beside]
    choice.WEIGHTS["resembles"] = logistic(alone)
    together = [
        (signals, case.wants(each))
        for case, lead, beside in stories
        for each, signals in choice.in_company(case.inquiry, lead, beside)
    ]
    choice.WEIGHTS["belongs"] = logistic(together, LEANING)
    timelines = [
        (choice.answer_signals(case.inquiry, choice.members_with(case.inquiry, lead, beside)), case.wants(lead))
        for case, lead, beside in followed
    ]
    choice.WEIGHTS["answers"] = logistic(timelines)


def refit(**answers: str | Path) -> None:
    fit([case for workspace, path in answers.items() for case in cases_of(workspace, Path(path))])
    choice.WEIGHTS_FILE.write_text(json.dumps(choice.WEIGHTS, indent=2) + "\n")
