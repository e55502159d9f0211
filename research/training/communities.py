"""The labelled questions about real communities. Each has been imported into a workspace of its own name."""

from memory.models import Workspace
from memory.training.archives import LABELS, labels_of, member_of
from memory.training.corpus import HELD_OUT
from research.training.story_sets import Question

TRAINING = sorted(path.stem for path in LABELS.glob("*.jsonl") if path.stem != HELD_OUT)


def questions_of(name: str) -> list[Question]:
    actor = member_of(Workspace.objects.get(slug=name))
    return [
        Question(
            each["question"],
            actor,
            "answered" if "lead" in each else "unknown",
            each.get("lead", []),
            each.get("was", []),
        )
        for each in labels_of(name)
        if "question" in each
    ]
