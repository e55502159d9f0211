"""The two scores that decide which messages the local reader reads, and which it keeps."""

import pytest

from memory.access import Actor
from memory.capture import keep_score
from memory.capture.reader import read_after
from memory.facts.selectors import fact_list
from memory.facts.serializers import fact_json
from memory.models import Fact
from research.training.story_sets import StorySet

MEETING = [
    "hi all, sorry I'm late",
    "does anyone remember why the linker test was flaky?",
    "I think it's probably the cache, but I haven't looked",
    "hm, that would explain the other failure too I guess",
    "yeah, not sure",
    "lol",
]


def test_most_running_talk_never_reaches_the_reader(cast):
    read_after.cache_clear()
    for text in MEETING:
        cast.post(cast.general, cast.member, text)
    cast.settle()
    assert read_after.cache_info().misses < len(MEETING) / 2
    assert not Fact.objects.exists()


@pytest.mark.parametrize("text", ["Pro is $29", "We decided to use Postgres for the orders database."])
def test_a_plain_statement_is_kept_in_the_midst_of_a_meeting(cast, text):
    for each in [*MEETING, text, *MEETING]:
        cast.post(cast.general, cast.member, each)
    cast.settle()
    assert [fact.text for fact in Fact.objects.all()] == [text]


def test_a_feature_that_the_weights_lack_is_an_error():
    features = keep_score.text_features("Pro is $29") | {"exclamation_marks": 0}
    with pytest.raises(KeyError, match="exclamation_marks"):
        keep_score.model("first_written").probability(keep_score.hashed_words("Pro is $29"), features)


@pytest.mark.install
@pytest.mark.django_db
@pytest.mark.parametrize(
    ("name", "least_precision", "least_recall"), [("clinic", 0.93, 0.9), ("mapping", 0.92, 0.86), ("diaries", 0.7, 0.8)]
)
def test_accuracy_on_stories_that_capture_did_not_learn_from(name, least_precision, least_recall):
    stories = StorySet(name)
    facts = map(fact_json, fact_list(actor=Actor.system(stories.workspace), statuses=None))
    captured = {source for fact in facts for source in fact["sources"]} & stories.worth_keeping.keys()
    wanted = {message for message, is_worth_keeping in stories.worth_keeping.items() if is_worth_keeping}
    assert len(captured & wanted) / len(captured) >= least_precision
    assert len(captured & wanted) / len(wanted) >= least_recall
