"""Fit `memory.capture.link_model`, on story sets and real chat that no network learned from."""

from collections.abc import Iterator

from sklearn.linear_model import LogisticRegression

from memory.capture.link_model import MODEL_FILE, Features, Pair, columns_of, features_of, terms_in
from memory.capture.linking import CLOSEST_OF_AN_AUDIENCE
from memory.capture.messages import read_messages
from memory.models import Fact, Link, Message, Workspace
from memory.neural.encoders import encoder
from memory.text.values import comparable
from memory.timeline.chain import when_said
from memory.training.archives import labels_of
from memory.training.corpus import HELD_OUT
from memory.training.feature_model import fit
from research.training.story_sets import FITTED, StorySet
from research.training.timelines import final_questions, refs_of

# A statement joins only its best match, so fewer wrong links take effect than the scores suggest.
TRUE_LINK_WEIGHT = 2

Example = tuple[Features, bool]


def story_examples(stories: StorySet) -> Iterator[Example]:
    """Each pair that linking compares, with whether one question's timeline holds both."""
    timelines = [{*each.lead, *each.was, *each.also} for each in final_questions(stories)]
    links = Link.objects.filter(later__workspace=stories.workspace).order_by("later__said_at", "earlier__said_at")
    sources = [f"{end}__{source}__channel" for end in ("earlier", "later") for source in ("message", "proposal")]
    features = features_of([(link.earlier, link.later) for link in links.select_related(*sources)])
    closest: dict[tuple[int | None, int | None], Pair] = {}
    for earlier, later in sorted(features, key=lambda pair: features[pair]["similarity"]):
        if any(refs_of([earlier]) & each and refs_of([later]) & each for each in timelines):
            closest[earlier.message_id, later.message_id] = earlier, later  # the labels name messages, not facts
        elif not features[earlier, later]["same_value"]:  # the stories leave most repeats unlabelled
            yield features[earlier, later], False
    yield from ((features[pair], True) for pair in closest.values())


def real_examples(workspace: Workspace) -> Iterator[Example]:
    """From every message that is labelled worth keeping. Capture keeps too few of them to learn from."""
    labels = {each["keep"][0]: each for each in labels_of(workspace.slug) if "keep" in each}
    messages = Message.objects.filter(channel__workspace=workspace).select_related("channel", "author")
    kept = {each.pk: each for each in messages if each.ref in labels}
    label_of = {
        max(statements, key=lambda each: each.fact.confidence).fact: labels[kept[pk].ref]
        for pk, statements in read_messages(list(kept.values())).items()
        if statements
    }
    for (earlier, later), features in features_of(closest_pairs(sorted(label_of, key=when_said))).items():
        old, new = label_of[earlier], label_of[later]
        follows = set(old["keep"]) & {*new.get("replaces", []), *new.get("restates", [])}
        yield features, bool(follows) or terms_in(old["subject"]) == terms_in(new["subject"])


def closest_pairs(facts: list[Fact]) -> list[Pair]:
    """Those that linking would compare, if these facts were stored."""
    vectors = dict(zip(facts, encoder("subjects").vectors([fact.passage for fact in facts]), strict=True))
    pairs: list[Pair] = []
    for place, later in enumerate(facts):
        earlier = [each for each in facts[:place] if comparable(each.value_type, later.value_type)]
        similarity = {each: float(vectors[each] @ vectors[later]) for each in earlier}
        earlier.sort(key=similarity.__getitem__, reverse=True)
        pairs += [(each, later) for each in earlier[:CLOSEST_OF_AN_AUDIENCE]]
    return pairs


def refit() -> None:
    """The held-out community has been imported into a workspace of its own name."""
    examples = [each for name in FITTED for each in story_examples(StorySet(name))]
    rows, labels = zip(*examples, *real_examples(Workspace.objects.get(slug=HELD_OUT)), strict=True)
    model = LogisticRegression(class_weight={True: TRUE_LINK_WEIGHT, False: 1}, max_iter=1000)
    fit([model], columns_of(rows), labels, MODEL_FILE)
