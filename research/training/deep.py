"""Fit the weights of deep search, one set for all data, as `memory.training.ranking` does for plain search:

    lore shell -c "from research.training.deep import refit; refit(WORKSPACE='QUESTIONS.jsonl', ...)"

The second stage's signals depend on the first stage's weights, so run it twice after a change of signals.
"""

import json
from pathlib import Path

import numpy as np

from memory.access import Actor, Door
from memory.training.ranking import Case, fit, recall
from memory.workspaces.lookups import person_find, workspace_find
from research.deep.retrieval import Gathering
from research.deep.scores import TIES, WEIGHTS_FILE, Weighed
from research.glossary.lookup import define
from research.questions.plan import plan_for

Labelled = tuple[Weighed, list[bool], int]


def labelled(workspace_name: str, questions: Path) -> list[Labelled]:
    workspace, rows = workspace_find(workspace_name), []
    channels = dict(workspace.channels.values_list("pk", "slack_id"))
    for row in map(json.loads, questions.read_text().splitlines()):
        actor, question = Actor.of(person_find(workspace, row["as"]), Door.CLI), row["question"]
        if weighed := Gathering(actor, question, plan_for(question), define(actor, question), None).weighed():
            refs = [f"{channels[each.candidate.channel_id]}/{each.candidate.ts}" for each in weighed.found]
            rows.append((weighed, [ref in row["evidence"] for ref in refs], len(set(row["evidence"]))))
    return rows


def case_of(row: Labelled, names: list[str]) -> Case:
    weighed, is_evidence, wanted = row
    return Case(np.stack([weighed.signals[name] for name in names], axis=1), np.array(is_evidence), wanted)


def refit(**questions: str) -> None:
    sets = {workspace: labelled(workspace, Path(path)) for workspace, path in questions.items()}
    signals = list(next(iter(sets.values()))[0][0].signals)
    fitted = {}
    for stage, names in (("first", [name for name in signals if name not in ("leads", *TIES)]), ("second", signals)):
        cases = {workspace: [case_of(row, names) for row in rows] for workspace, rows in sets.items()}
        weights = fit(list(cases.values()))
        fitted[stage] = dict(zip(names, weights.round(2).tolist(), strict=True))
    WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")
    for workspace, its in cases.items():
        print(f"{workspace}: recall@10 {recall(weights, its, 10):.3f}, recall@50 {recall(weights, its, 50):.3f}")
