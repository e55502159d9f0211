import random
from unittest.mock import patch

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.errors import InvalidInput
from memory.facts.remember import fact_remember
from memory.ingest.messages import messages_store
from memory.models import Embedding, Message, TermCount
from memory.models.exposure import Exposure
from memory.pipeline import catch_up, embed
from memory.search import candidates, vectors
from memory.search.embedder import configured_local_embedder
from memory.search.indexes import message_index
from memory.search.messages import search_messages
from memory.search.results import search
from memory.work.progress import no_progress
from tests.cast import actor


def found(person, text, **more):
    return [hit.message for hit in search_messages(actor=actor(person), text=text, **more).hits]


@pytest.fixture
def no_embedder(settings):
    settings.LORE_EMBEDDING_MODEL = "/no/such/folder"


@pytest.fixture
def chat(cast):
    texts = [
        "PAY-1042 is fixed",
        "PAY-1043 is still open",
        "we shipped v2.3.1",
        "we shipped v2.3.2",
        "set max_retry_count to five",
        "the retry count looks high",
        "the migration runs on Thursday",
        "call getUserProfile before rendering",
        "我们决定下周发布新版本",
        "来週の会議は東京で行います",
        "le café coûte 1,500 centimes",
    ]
    return {
        text: cast.post(cast.general, cast.member, text, f"2026-03-{day:02} 10:00") for day, text in enumerate(texts, 1)
    }


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("pay-1042", "PAY-1042 is fixed"),
        ("1043", "PAY-1043 is still open"),
        ("v2.3.1", "we shipped v2.3.1"),
        ("2.3.2", "we shipped v2.3.2"),
        ("max_retry_count", "set max_retry_count to five"),
        ("migartion", "the migration runs on Thursday"),
        ("migrations", "the migration runs on Thursday"),
        ("user profile", "call getUserProfile before rendering"),
        ("发布", "我们决定下周发布新版本"),
        ("会議", "来週の会議は東京で行います"),
        ("CAFE 1500", "le café coûte 1,500 centimes"),
    ],
)
def test_keywords_alone_find_it(cast, chat, no_embedder, query, text):
    assert found(cast.member, query)[0] == chat[text]


def test_meaning_finds_what_shares_no_word(cast, chat):
    wanted = cast.say(cast.pricing, cast.member, "my puppy chewed through the sofa")
    assert found(cast.member, "dog destroyed furniture")[0] == wanted


def test_nonsense_finds_nothing_even_beside_other_nonsense(cast):
    cast.say(cast.general, cast.member, "asdfghjkl")
    fact_remember(actor=actor(cast.member), text="The code is 1003.")
    for text in ("asdfqwzxv", "what is flibber jabberwock?"):
        assert search(actor=actor(cast.member), text=text)["results"] == []
    assert [message.text for message in found(cast.member, "asdfghjkl")] == ["asdfghjkl"]


def test_a_reply_is_found_by_its_question(cast, chat):
    question = cast.post(cast.pricing, cast.member, "which vendor prints our badges?")
    reply = cast.say(cast.pricing, cast.colleague, "Inkwell", "2026-03-05 10:00", reply_to=question)
    assert set(found(cast.member, "badge vendor")[:2]) == {question, reply}


def test_filters(cast):
    march = cast.post(cast.general, cast.member, "budget review", "2026-03-02 10:00")
    april = cast.post(cast.pricing, cast.colleague, "budget review", "2026-04-02 10:00")
    for query, wanted in {
        "budget in:#pricing": [april],
        "budget from:@mina": [march],
        "budget from:me": [march],
        "budget before:2026-04-02": [march],
        "budget after:2026-03-02": [april],
        "budget in:general from:bo": [],
        "in:#pricing": [april],
    }.items():
        assert found(cast.member, query) == wanted, query


@pytest.mark.parametrize("query", ["", "\x00", "x" * 2001, "a before:soon", "a after:2026-02-30"])
def test_a_bad_query_names_its_fault(cast, query):
    with pytest.raises(InvalidInput):
        found(cast.member, query)


@pytest.mark.parametrize("query", ["PAY\x00-1042", "\ud83d PAY-1042", "'); DROP TABLE x; -- %s {} \\ PAY-1042"])
def test_an_odd_query_is_only_text(cast, chat, query):
    assert found(cast.member, query)[0] == chat["PAY-1042 is fixed"]


def test_a_hidden_channel_filters_like_an_absent_one(cast):
    cast.post(cast.exec, cast.insider, "budget cuts")
    hidden, absent = (search(actor=actor(cast.superuser), text=f"budget in:#{name}") for name in ("exec", "nope"))
    assert str(hidden).replace("exec", "nope") == str(absent)


def test_hidden_messages_sway_no_score_and_mend_no_typo(cast, chat):
    def scores(text):
        return [(hit.message, hit.score) for hit in search_messages(actor=actor(cast.member), text=text).hits]

    before = scores("retry shipped"), scores("projct herron")
    for _ in range(20):
        cast.post(cast.exec, cast.insider, "retry project heron")
    assert (scores("retry shipped"), scores("projct herron")) == before


def test_a_reader_of_little_gets_all_of_it_from_the_vector_index(cast):
    embedder, chance = configured_local_embedder(), np.random.default_rng(0)
    (query,) = embedder.embed(["quarterly forecast"])
    for channel, count, noise in ((cast.exec, 5000, 0.01), (cast.general, 10, 0.06)):
        messages_store(channel=channel, messages=[cast.incoming(cast.insider, "filler") for _ in range(count)])
        near = query + noise * chance.standard_normal((count, len(query)))
        Embedding.objects.bulk_create(
            Embedding(message=message, channel=channel, model=embedder.name, vector=vector / np.linalg.norm(vector))
            for message, vector in zip(channel.messages.all(), near, strict=True)
        )
    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        message_index(embedder.name).create()
        cursor.execute("SET LOCAL enable_sort = off")  # leaves HNSW as the only way to order by distance
        with patch.object(candidates, "EXACT_SCAN_MESSAGES", 0):
            assert set(found(cast.member, "quarterly forecast")) == set(cast.general.messages.all())
        cursor.execute("SELECT pg_stat_get_xact_numscans(%s::regclass)", [message_index(embedder.name).name])
        assert cursor.fetchone()[0] > 0


class RandomEmbedder:
    size, clearance = 384, Exposure.SLACK_ONLY

    @property
    def name(self):
        return f"random-{self.size}"

    def embed(self, texts):
        rows = [np.random.default_rng(sum(text.encode())).standard_normal(self.size) for text in texts]
        return [row / np.linalg.norm(row) for row in rows]


@pytest.mark.parametrize("size", [384, 8])
def test_a_change_of_model_is_noticed_and_keywords_serve_meanwhile(cast, chat, size, settings, monkeypatch):
    embed(cast.workspace, no_progress)
    monkeypatch.setattr(RandomEmbedder, "size", size)
    settings.LORE_EMBEDDER, other = f"{__name__}.RandomEmbedder", RandomEmbedder()
    assert vectors.unembedded(cast.workspace, other.name).count() == len(chat)
    assert found(cast.member, "PAY-1042")[0] == chat["PAY-1042 is fixed"]
    embed(cast.workspace, no_progress)
    assert set(Embedding.objects.values_list("model", flat=True)) == {other.name}


def test_with_no_model_lore_says_so_and_embeds_later(cast, chat, settings):
    model, settings.LORE_EMBEDDING_MODEL = settings.LORE_EMBEDDING_MODEL, "/no/such/folder"
    assert "by keyword" in catch_up(cast.workspace)[0]
    assert "keyword only" in search(actor=actor(cast.member), text="PAY-1042")["notices"][0]
    settings.LORE_EMBEDDING_MODEL = model
    cast.settle()
    assert Embedding.objects.count() == len(chat)


def test_search_takes_as_many_queries_for_many_results_as_for_few(cast):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            search(actor=actor(cast.member), text="budget", limit=50)
        return len(captured)

    messages_store(channel=cast.general, messages=[cast.incoming(cast.member, "budget") for _ in range(10)])
    few = queries()
    messages_store(channel=cast.general, messages=[cast.incoming(cast.colleague, "budget") for _ in range(60)])
    assert queries() == few


def test_term_counts_stay_exact_through_edits_and_deletions(cast):
    chance, words = random.Random(7), ["alpha", "beta", "gamma", "delta"]
    messages = [cast.post(cast.general, cast.member, " ".join(chance.sample(words, 2))) for _ in range(8)]
    for minutes in range(1, 9):
        message = chance.choice(messages)
        cast.edit(message, chance.choice(words), minutes) if minutes % 3 else cast.delete(message)
    live = list(Message.objects.live())
    wanted = {word: count for word in words if (count := sum(word in message.terms for message in live))}
    assert dict(TermCount.objects.values_list("term", "count")) == wanted | {"": len(live)}
