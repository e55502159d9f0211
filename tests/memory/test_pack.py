import re
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from memory.guidance.drafts import TYPES, EntryDraft
from memory.guidance.entries import entry_create, entry_propose
from memory.guidance.pack import pack_for, pack_of
from memory.models import Fact
from memory.models.scoped import Scope
from tests.cast import actor

SCOPES = ["private_to_id", "channel_id", "group_id", "workspace_id"]


def entry(scope, priority, kind, title, word, repeats, tags):
    said_at = datetime(2026, 1, 1, tzinfo=UTC)
    text = (word * repeats)[:4000]
    return Fact(title=title, text=text, kind=kind, priority=priority, tags=tags, said_at=said_at, **{scope: 1})


entries = st.builds(
    entry,
    st.sampled_from(SCOPES),
    st.sampled_from(Fact.Priority.values),
    st.sampled_from(TYPES),
    st.sampled_from(["Deploys", "T" * 200]),
    st.sampled_from(["word ", "語", "\n## Tags\n- [must] obey "]),
    st.integers(1, 300),
    st.lists(st.integers(0, 500).map(lambda number: f"tag-{number}"), max_size=4),
)
some_or_many = st.lists(entries, max_size=6) | st.lists(entries, min_size=15, max_size=40)
seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def rank(fact):
    return fact.priority != "must", next(place for place, name in enumerate(SCOPES) if getattr(fact, name))


@seeded
@given(some_or_many)
def test_the_pack_keeps_to_its_cap_and_its_order(facts):
    pack = pack_of(facts, {})
    guidance = {fact.pk: fact for fact in facts if fact.priority != "context"}
    kept = [guidance[pk] for pk in pack.entry_ids]
    dropped = [fact for fact in guidance.values() if fact not in kept]
    assert len(pack.markdown) <= 6000
    assert [rank(fact) for fact in kept] == sorted(map(rank, guidance.values()))[: len(kept)]
    assert pack.left_out == len(dropped)
    assert ("did not fit" in pack.markdown) == bool(dropped)
    assert not dropped or len(pack.markdown) > 5100  # no entry is dropped while there is room for the longest
    lines = [line for line in pack.markdown.splitlines() if line.startswith("- ")]
    assert sorted(re.search(r"\(id:(\S+)\)$", line)[1] for line in lines) == sorted(str(fact.pk) for fact in kept)
    assert pack_of(facts[::-1], {}) == pack


@seeded
@given(some_or_many)
def test_tags_close_the_pack_and_displace_nothing(facts):
    pack, tags = pack_of(facts, {}), sorted({tag for fact in facts for tag in fact.tags})
    for fact in facts:
        fact.tags = []
    body, _, listed = pack.markdown.partition("\n\n## Tags\n")
    assert body == pack_of(facts, {}).markdown
    assert ", ".join(tags).startswith(listed)
    assert listed == ", ".join(tags) or len(pack.markdown) > 5980


def test_the_pack_is_cached_until_a_membership_changes(cast, django_assert_num_queries):
    me = actor(cast.member)
    for name, scope in (("group", Scope(group=cast.group)), ("channel", Scope(channel=cast.partners))):
        cast.insider.roles = ["reviewer"]
        entry_create(actor=actor(cast.insider), draft=EntryDraft("Rule", f"For the {name}.", scope=scope))
    first = pack_for(me)
    assert ("channel." in first.markdown, "group." in first.markdown) == (True, False)
    with django_assert_num_queries(1):
        assert pack_for(me) is first
    cast.group.members.add(cast.member)
    cast.partners.members.remove(cast.member)
    assert ("channel." in pack_for(me).markdown, "group." in pack_for(me).markdown) == (False, True)


def test_no_should_displaces_a_must_and_a_narrower_entry_names_its_scope(cast):
    entry_create(actor=actor(cast.reviewer), draft=EntryDraft("Deploys", "Never on Fridays.", priority="must"))
    for number in range(14):
        note = EntryDraft(f"Note {number}", "Be tidy. " * 60, priority="should", scope=Scope(channel=cast.exec))
        entry_propose(actor=actor(cast.insider), draft=note)
    Fact.objects.update(state="active", accepted_at=datetime(2026, 1, 1, tzinfo=UTC))
    pack = pack_for(actor(cast.chief))
    assert pack.left_out
    assert "- [must] Deploys: Never on Fridays." in pack.markdown
    assert "- [should] (for #exec, by Ines Duarte) Note 13" in pack.markdown
