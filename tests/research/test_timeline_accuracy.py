"""The shipped link model, scored on a story set that is in no fit. The bounds lie a little beyond today's figures."""

import pytest

from research.training.story_sets import StorySet
from research.training.timelines import timeline_figures


@pytest.mark.install
@pytest.mark.django_db
def test_stored_timelines_match_the_stories():
    figures = timeline_figures(StorySet("ticketing"))
    assert figures["exact"] >= 0.75, figures
    assert figures["wrong"] <= 0.05, figures
    assert figures["stale"] <= 0.22, figures
