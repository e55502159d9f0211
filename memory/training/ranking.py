"""Fit search's weights, one set for all data:

    lore shell -c "from memory.training.ranking import refit; refit(WORKSPACE='QUESTIONS.jsonl', ...)"

Each workspace is already imported into `LORE_HOME`. A line of questions has `question`, `as` and `evidence`.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from memory.access import Actor, Door
from memory.search.messages import finder_for, gather
from memory.search.query import read_query
from memory.search.ranking import FEATURES, WEIGHTS_FILE, features
from memory.workspaces.lookups import person_find, workspace_find

SHRINKAGE = 0.0005


@dataclass
class Case:
    features: NDArray[np.float64]
    is_evidence: NDArray[np.bool_]
    wanted: int


def cases_of(workspace_name: str, questions: Path) -> list[Case]:
    workspace, cases = workspace_find(workspace_name), []
    channels = dict(workspace.channels.values_list("pk", "slack_id"))
    for row in map(json.loads, questions.read_text().splitlines()):
        finder = finder_for(read_query(Actor.of(person_find(workspace, row["as"]), Door.CLI), row["question"]))
        candidates = gather(finder, 50)
        found = features(candidates, finder.query, finder.keywords)
        is_evidence = np.array([f"{channels[each.channel_id]}/{each.ts}" in row["evidence"] for each in candidates])
        cases.append(Case(np.stack([found[name] for name in FEATURES], axis=1), is_evidence, len(set(row["evidence"]))))
    return cases


def loss_and_slope(weights: NDArray[np.float64], sets: list[list[Case]]) -> tuple[float, NDArray[np.float64]]:
    """How seldom a softmax over each question's candidates picks its evidence. Every set counts the same."""
    loss, slope = SHRINKAGE * float(weights @ weights) / 2, SHRINKAGE * weights
    for cases in sets:
        for case in (each for each in cases if each.is_evidence.any()):
            logs, share = log_softmax(case.features @ weights), 1 / len(cases) / len(sets)
            loss -= share * logs[case.is_evidence].mean()
            slope += share * (np.exp(logs) @ case.features - case.features[case.is_evidence].mean(axis=0))
    return loss, slope


def fit(sets: list[list[Case]]) -> NDArray[np.float64]:
    start = np.zeros(sets[0][0].features.shape[1])
    return np.asarray(minimize(loss_and_slope, start, args=(sets,), jac=True, method="L-BFGS-B").x)


def recall(weights: NDArray[np.float64], cases: list[Case], depth: int) -> float:
    return float(np.mean([c.is_evidence[np.argsort(-c.features @ weights)[:depth]].sum() / c.wanted for c in cases]))


def refit(**questions: str) -> None:
    sets = {workspace: cases_of(workspace, Path(path)) for workspace, path in questions.items()}
    weights = fit(list(sets.values()))
    WEIGHTS_FILE.write_text(json.dumps(dict(zip(FEATURES, weights.round(2).tolist(), strict=True)), indent=2) + "\n")
    for workspace, cases in sets.items():
        print(f"{workspace}: recall@10 {recall(weights, cases, 10):.3f}, recall@50 {recall(weights, cases, 50):.3f}")
