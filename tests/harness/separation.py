"""How well the judge's score tells right answers from wrong ones, on a labelled set that has been imported:

lore shell -c "from tests.harness.separation import measure; measure('../shared/evals/decisions.answers.jsonl')"
"""

import random
from pathlib import Path
from statistics import fmean, quantiles

from harness.judge.score import run_judge
from memory.cli.base import command_actor
from memory.work.progress import progress
from memory.workspaces.lookups import workspace_find
from research.respond import respond
from tests.helpers import json_lines


def is_right(label, reply):
    if reply.status != label["status"] or reply.status == "unknown":
        return reply.status == label["status"]
    cited = [each["message"] for each in reply.citations if "message" in each][:5]
    has_sources = bool(cited) and cited[0] in label["lead"] and set(label.get("also", [])) <= set(cited)
    return has_sources and any(value.casefold() in reply.headline.casefold() for value in label.get("value", [""]))


def area_under_curve(right, wrong):
    """The chance that a right answer outscores a wrong one."""
    return fmean((a > b) + (a == b) / 2 for a in right for b in wrong)


def report(title, rows):
    right, wrong = ([score for _, score, verdict in rows if verdict == wanted] for wanted in (True, False))
    if not (right and wrong):
        return
    luck = random.Random(0)
    resampled = [area_under_curve(*(luck.choices(each, k=len(each)) for each in (right, wrong))) for _ in range(500)]
    low, *_, high = quantiles(resampled, n=40)
    print(f"{title}: AUC {area_under_curve(right, wrong):.2f} ({low:.2f} to {high:.2f})")
    for name, scores in (("right", right), ("wrong", wrong)):
        print(f"  {len(scores)} {name}: mean {fmean(scores):.1f}, {sum(each < 5 for each in scores)} under 5")


def measure(path):
    workspace, labels, rows = workspace_find(None), json_lines(Path(path).read_text()), []
    with progress("Judging", len(labels)) as advance:
        for label in labels:
            reply = respond(actor=command_actor(workspace, label["as"]), question=label["question"])
            run_judge(reply.run)
            rows.append((reply.status, reply.run.judgement.judge_score, is_right(label, reply)))
            advance(1)
    report("All replies", rows)
    report("Answers", [row for row in rows if row[0] != "unknown"])
    report("Unknowns", [row for row in rows if row[0] == "unknown"])
    return rows
