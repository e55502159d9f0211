"""Fit the local reader's first stage on real chat, and write out its shortlists for the answer model to learn from."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier

from memory.training.feature_model import fit
from research.answering.evidence import searched
from research.answering.local.conversations import Table
from research.answering.local.shortlist import MODEL_FILE, features_of, prior_odds
from research.training.communities import TRAINING, questions_of
from research.training.story_sets import Question

SEEDS, HIDDEN = 3, 16
SHORTLISTED = 12


def shortlist_of(question: Question, table: Table) -> dict[str, Any]:
    """The best messages and the right ones. An answer that was later replaced is neither right nor wrong."""
    priors = prior_odds(table)
    best = np.argsort(priors)[-SHORTLISTED:]
    messages = [
        {
            "author": message.author_name,
            "text": message.text,
            "channel": message.channel.name,
            "context": [each.text for each in table.context_of(row)],
            "prior": priors[row],
            "is_right": message.ref in question.lead,
        }
        for row, message in enumerate(table.messages)
        if message.ref in question.lead or (row in best and message.ref not in question.was)
    ]
    return {"question": question.text, "messages": messages}


def refit(folder: str) -> None:
    questions = [question for name in TRAINING for question in questions_of(name)]
    tables = [Table(searched(each.actor, each.text).build()) for each in questions]
    asked = [(question, table) for question, table in zip(questions, tables, strict=True) if table.messages]
    examples = [features_of(table) for _, table in asked]
    columns = {name: np.concatenate([each[name] for each in examples]) for name in examples[0]}
    labels = [message.ref in question.lead for question, table in asked for message in table.messages]
    estimators = [
        MLPClassifier((HIDDEN,), alpha=0.02, batch_size=400, learning_rate_init=0.003, max_iter=15, random_state=seed)
        for seed in range(SEEDS)
    ]
    fit(estimators, columns, labels, MODEL_FILE)
    lines = (json.dumps(shortlist_of(question, table)) + "\n" for question, table in asked)
    Path(folder, "shortlists.jsonl").write_text("".join(lines))
