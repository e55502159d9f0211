"""Fit `memory.capture.link_model`, on story sets that no network learned from."""

from collections.abc import Iterator

from sklearn.linear_model import LogisticRegression

from memory.capture.link_model import MODEL_FILE, Features, Pair, columns_of, features_of
from memory.models import Link
from memory.training.feature_model import fit
from research.training.story_sets import StorySet
from research.training.timelines import final_questions, refs_of

FITTED = ("airline", "clinic", "diaries", "mapping", "museum", "shipyard")
# A statement joins only its best match, so fewer wrong links take effect than the scores suggest.
TRUE_LINK_WEIGHT = 1.5


def examples_of(stories: StorySet) -> Iterator[tuple[Features, bool]]:
    """Each pair that linking compares, with whether one question's timeline holds both."""
    timelines = [{*each.lead, *each.was, *each.also} for each in final_questions(stories)]
    links = Link.objects.filter(later__workspace=stories.workspace).order_by("later__said_at", "earlier__said_at")
    sources = [f"{end}__{source}__channel" for end in ("earlier", "later") for source in ("message", "proposal")]
    features = features_of([(link.earlier, link.later) for link in links.select_related(*sources)])
    closest: dict[tuple[int | None, int | None], Pair] = {}
    for earlier, later in sorted(features, key=lambda pair: features[pair]["similarity"]):
        if any(refs_of([earlier]) & each and refs_of([later]) & each for each in timelines):
            closest[earlier.message_id, later.message_id] = earlier, later  # the labels name messages, not facts
        elif not (features[earlier, later]["same_value"] and features[earlier, later]["same_subject_words"]):
            yield features[earlier, later], False  # a plain repeat is often left unlabelled, and so teaches nothing
    yield from ((features[pair], True) for pair in closest.values())


def refit() -> None:
    rows, labels = zip(*(each for name in FITTED for each in examples_of(StorySet(name))), strict=True)
    model = LogisticRegression(class_weight={True: TRUE_LINK_WEIGHT, False: 1}, max_iter=1000)
    fit([model], columns_of(rows), labels, MODEL_FILE)
