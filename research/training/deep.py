"""Fit the weights of deep search, one set for all data, as `memory.training.ranking` does for plain search:

    lore shell -c "from research.training.deep import refit; refit(WORKSPACE='QUESTIONS.jsonl', ...)"

The second stage's features depend on the first stage's weights, so run it twice after a change of features.
A new feature needs an entry in `weights.json` before it can be fitted; any number will do.
"""

import json
from pathlib import Path

import numpy as np

from memory.access import Actor, Door
from memory.training.ranking import Case, fit, recall
from memory.workspaces.lookups import person_find, workspace_find
from research.deep.retrieval import DeepSearch
from research.deep.scores import LINK_FEATURES, WEIGHTS_FILE, ScoredPool
from research.glossary.lookup import define
from research.questions.plan import plan_for

Labelled = tuple[ScoredPool, list[bool], int]


def labelled(workspace_name: str, questions: Path) -> list[Labelled]:
    workspace, rows = workspace_find(workspace_name), []
    channels = dict(workspace.channels.values_list("pk", "slack_id"))
    for row in map(json.loads, questions.read_text().splitlines()):
        actor, question = Actor.of(person_find(workspace, row["as"]), Door.CLI), row["question"]
        if scored := DeepSearch(actor, question, plan_for(question), define(actor, question), None).scored_pool():
            refs = [f"{channels[each.candidate.channel_id]}/{each.candidate.ts}" for each in scored.found]
            rows.append((scored, [ref in row["evidence"] for ref in refs], len(set(row["evidence"]))))
    return rows


def case_of(row: Labelled, names: list[str]) -> Case:
    scored, is_evidence, wanted = row
    return Case(np.stack([scored.features[name] for name in names], axis=1), np.array(is_evidence), wanted)


def refit(**questions: str) -> None:
    sets = {workspace: labelled(workspace, Path(path)) for workspace, path in questions.items()}
    features = list(next(iter(sets.values()))[0][0].features)
    fitted = {}
    for stage, names in (
        ("first", [name for name in features if name not in ("leads", *LINK_FEATURES)]),
        ("second", features),
    ):
        cases = {workspace: [case_of(row, names) for row in rows] for workspace, rows in sets.items()}
        weights = fit(list(cases.values()))
        fitted[stage] = dict(zip(names, weights.round(2).tolist(), strict=True))
    WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")
    for workspace, its in cases.items():
        print(f"{workspace}: recall@10 {recall(weights, its, 10):.3f}, recall@50 {recall(weights, its, 50):.3f}")
