"""Grouping and the resolver, as the pure functions that they are."""

import random
from datetime import UTC, date, datetime, timedelta
from itertools import combinations, count

import pytest

from memory.capture.validity import set_validity
from memory.models import Fact, Person, Relation, Ruling
from memory.text.values import read_value
from memory.timeline.edges import Edge
from memory.timeline.resolver import resolve
from memory.timeline.series import are_siblings
from memory.timeline.subjects import group

SERIAL = count(1)
ANN, BO, CY, GUEST = 1, 2, 3, 4


def said(day, marked, by=ANN, **more):
    """`marked` has its subject in braces and its value in brackets."""
    at = datetime.fromisoformat(day if day[:2] == "20" else f"2026-{day}").replace(tzinfo=UTC)
    subject, words = (marked.partition(a)[2].partition(b)[0] for a, b in ("{}", "[]"))
    number = next(SERIAL)
    fact = Fact(text=marked.translate(dict.fromkeys(map(ord, "{}[]"))), subject=subject, said_at=at)
    fact.author = Person(pk=by, is_guest=by == GUEST)
    fact.anchor, fact.message_id = f"{number:06}", number
    fact.document_id = fact.dating = None  # As loading a timeline sets them for chat.
    if words:
        value = read_value(words, at.date())
        fact.value, fact.value_type, fact.value_key = value.shown, value.type, value.key
    for name, each in more.items():
        setattr(fact, name, each)
    set_validity(fact, at.date())
    return fact


def ruling(earlier, later, verdict, day="12-01"):
    at = datetime.fromisoformat(f"2026-{day}").replace(tzinfo=UTC)
    return Ruling(earlier=earlier.anchor, later=later.anchor, verdict=verdict, at=at)


def chains(*facts, edges=None, rulings=(), today="12-31"):
    """With no `edges`, the local judge is sure of every pair."""
    if edges is None:
        edges = {(a, b): Edge(0 if are_siblings(a, b) else 0.99) for a, b in combinations(facts, 2)}
    edges = {(a.pk, b.pk): edge for (a, b), edge in edges.items()}
    rulings = {frozenset((each.earlier, each.later)): each for each in rulings}
    day = date.fromisoformat(f"2026-{today}")
    return [resolve(subject, rulings, edges, day) for subject in group(facts, edges, rulings)]


def told(*facts, **more):
    """Each subject as an answer would give it."""

    def words(steps):
        return [step.first.value or step.first.text for step in steps]

    return [
        (" or " if chain.standing[0].status == "disputed" else " and ").join(words(chain.standing))
        + "".join(f", was {each}" for each in words(chain.replaced[::-1]))
        for chain in chains(*facts, **more)
    ]


def test_a_weak_link_lets_the_newer_lead_and_tells_no_was():
    old, new = said("01-05", "{Pro} is [$29]"), said("03-05", "{Pro} is [$49]")
    assert told(old, new, edges={(old, new): Edge(0.9)}) == ["$49, was $29"]
    assert told(old, new, edges={(old, new): Edge(0.55)}) == ["$49"]


def test_a_name_is_not_the_earlier_value_of_a_quantity():
    old, new = said("01-05", "we use [terraform not pulumi]"), said("03-05", "state is kept for [60 days]")
    assert told(old, new, edges={(old, new): Edge(0.8)}) == ["60 days"]


def test_a_stray_statement_in_a_chain_is_not_its_history():
    old, stray = said("01-05", "{free delivery} from [£50]"), said("02-05", "{delivery} costs [£4.95]")
    new = said("03-05", "{free delivery} from [£75]")
    edges = {(old, stray): Edge(0.55), (old, new): Edge(0.95), (stray, new): Edge(0.5)}
    assert told(old, stray, new, edges=edges) == ["£75, was £50"]


def test_a_value_that_may_be_the_same_leads_with_no_was_and_opens_no_conflict():
    assert told(said("03-04", "{Pro} is [$5 per seat]"), said("03-05", "{Pro} is [$5 per team]", BO)) == ["$5 per team"]


def test_a_typo_is_no_earlier_value_and_starts_no_dispute():
    old, typo = said("03-04", "{Pro} is [$29]", BO), said("03-05", "{Pro} is [$92]")
    fixed = {"anchor": typo.anchor, "message_id": typo.message_id, "edited_at": typo.said_at + timedelta(minutes=1)}
    assert told(old, typo, said("03-05", "{Pro} is [$29]", **fixed)) == ["$29"]
    assert told(old, typo, said("03-05", "{Pro} is now [$39]", signal="change", **fixed)) == ["$39, was $29"]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (("2023-07-05", "The {TSC meeting} is on [13 July]"), ("06-02", "The {TSC meeting} is on [17 June]")),
        (("05-04", "This month's {meeting} is on [20 May]"), ("05-28", "This month's {meeting} is on [17 June]")),
        (("01-05", "The 2025 {travel budget} is [$10k]"), ("03-05", "The 2026 {travel budget} is [$12k]")),
        (("01-05", "The {offsite} is in [Lisbon] for 2026"), ("03-05", "The {offsite} is in [Oslo] for 2027")),
        (("01-05", "[Bo] is {release manager} for 1.4"), ("03-05", "[Cy] is {release manager} for 1.5")),
        (("01-05", "[Bo] {owns PAY-1042}"), ("03-05", "[Cy] {owns PAY-1077}")),
        (("01-05", "The {Q1 target} is [40 deals]"), ("03-05", "The {Q2 target} is [55 deals]")),
        (("01-05", "We released {the client} [1.4.0]"), ("03-05", "{The client} [1.5.0] is out")),
    ],
)
def test_these_are_two_subjects(earlier, later):
    assert len(chains(said(*earlier), said(*later))) == 2


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (("05-04", "This month's {meeting} is on [20 May]"), ("05-12", "This month's {meeting} is on [27 May]")),
        (("02-04", "The {launch} is on [1 March]"), ("03-10", "The {launch} is on [1 April]")),
        (("01-05", "The 2026 {travel budget} is [$10k]"), ("03-05", "The {travel budget} is [$12k]")),
        (("01-05", "{Pro} is [$29], as agreed in PAY-12"), ("03-05", "{Pro} is [$49], as agreed in PAY-77")),
        (("01-05", "Since 2025 {Pro} is [$29]"), ("03-05", "Since 2026 {Pro} is [$49]")),
        (("01-05", "{Production} runs [v15.2]"), ("03-05", "{Production} runs [v16.1]")),
    ],
)
def test_these_are_one_subject(earlier, later):
    (chain,) = chains(said(*earlier), said(*later))
    assert len(chain.replaced) == 1


def test_a_statement_with_no_year_does_not_bridge_two_years():
    facts = (
        said("01-05", "The 2026 {budget} is [$1]"),
        said("02-05", "{budget} [$2]"),
        said("03-05", "2027 {budget}: [$3]"),
    )
    assert told(*facts) == ["$2, was $1", "$3"]


@pytest.fixture
def dispute():
    return said("01-05", "{Pro} is [$19]"), said("03-04", "{Pro} is [$29]"), said("03-05", "{Pro} is [$35]", BO)


@pytest.mark.parametrize(
    ("later", "outcome"),
    [
        (("{Pro} is [$29]", ANN, "change"), "$29 or $35"),
        (("{Pro} is [$35]", CY, "change"), "$29 or $35"),
        (("{Pro} is [$40]", CY, "plain"), "$29 or $35 or $40"),
        (("{Pro} is [$31]", ANN, "plain"), "$35 or $31"),
        (("{Pro} is [$29]", BO, "plain"), "$29"),
        (("{Pro} goes up to [$59]", CY, "change"), "$59"),
    ],
)
def test_a_conflict_ends_only_when_a_side_gives_way_or_a_change_is_announced(dispute, later, outcome):
    (answer,) = told(*dispute, said("06-01", *later[:2], signal=later[2]))
    assert answer.removesuffix(", was $19") == outcome


@pytest.mark.parametrize(
    ("verdict", "outcome"),
    [("keep_earlier", "$29, was $19"), ("keep_later", "$35, was $19"), ("keep_both", "$29 and $35, was $19")],
)
def test_a_claim_that_lost_is_no_earlier_value(dispute, verdict, outcome):
    echoes = said("03-20", "{Pro} is [$35]", CY), said("03-21", "{Pro} is [$29]", 4)
    assert told(*dispute, *echoes, rulings=[ruling(*dispute[1:], verdict, "04-01")]) == [outcome]


def test_settling_two_sides_leaves_the_third_in_dispute(dispute):
    third = said("04-01", "{Pro} is [$40]", CY)
    assert told(*dispute, third, rulings=[ruling(*dispute[1:], "keep_earlier")]) == ["$29 or $40, was $19"]


def test_repeating_a_corrected_value_does_not_undo_the_correction():
    wrong = said("03-04", "{Pro} is [$29]")
    correction = said("03-05", "[$39]", origin="corrected", amends=wrong, message_id=None)
    assert told(wrong, correction, said("05-01", "{Pro} is [$29]", BO)) == ["$39 or $29, was $29"]
    assert told(wrong, correction, said("05-01", "{Pro} is back to [$29]", BO, signal="change"))[0].startswith(
        "$29, was $39"
    )


def test_a_correction_leaves_the_other_values_that_hold():
    first, second = said("03-04", "{Approver}: [Ann]"), said("03-09", "{Approver}: also [Bo]", signal="addition")
    assert told(first, second, said("04-01", "[Cy]", origin="corrected", amends=second)) == ["Ann and Cy, was Bo"]


def test_a_value_holds_from_the_day_that_it_states():
    facts = said("01-05", "The {allowance} is [$40]"), said("05-12", "From 1 September the {allowance} will be [$60]")
    (chain,) = chains(*facts, today="06-15")
    assert [(step.first.value, step.status) for step in chain.steps] == [("$40", "current"), ("$60", "upcoming")]
    assert [step.starts_on for step in chain.upcoming] == [date(2026, 9, 1)]
    assert told(*facts, today="08-31") == ["$40"]
    assert told(*facts, today="09-01") == ["$60, was $40"]
    assert [chain.standing[0].status for chain in chains(facts[1], today="06-15")] == ["upcoming"]


@pytest.mark.parametrize(
    ("meanwhile", "in_august", "in_september"),
    [
        ("The {allowance} is [$50]", "$50, was $40", "$60, was $50, was $40"),
        ("From 1 September the {allowance} will be [$55]", "$40", "$55, was $40"),
        ("From 1 October the {allowance} will be [$60]", "$40", "$40"),
        ("From 1 August the {allowance} will be [$60]", "$60, was $40", "$60, was $40"),
        ("From 1 December the {allowance} will be [$40]", "$40", "$60, was $40"),
    ],
)
def test_a_plan_can_change_before_its_day(meanwhile, in_august, in_september):
    facts = said("01-05", "The {allowance} is [$40]"), said("05-12", "From 1 September the {allowance} will be [$60]")
    outcomes = [told(*facts, said("07-01", meanwhile), today=day) for day in ("08-15", "09-15")]
    assert outcomes == [[in_august], [in_september]]


def test_a_value_for_a_time_gives_its_place_back():
    usual, offer = said("01-05", "{Delivery} is [$5]"), said("05-12", "{Delivery} is [$3] until 30 June")
    assert told(usual, offer, today="06-30") == ["$3, was $5"]
    assert told(usual, offer, today="07-01") == ["$5, was $3"]
    assert told(usual, offer, said("06-20", "{Delivery} stays [$3] until 31 July"), today="07-15") == ["$3, was $5"]
    assert told(usual, offer, said("08-01", "{Delivery} is [$6]")) == ["$6, was $5"]
    assert [chain.standing[0].status for chain in chains(offer, today="07-01")] == ["expired"]


def test_news_of_an_older_change_does_not_undo_a_later_one():
    april = said("04-10", "The {allowance} is now [$70]", signal="change")
    older = said("05-12", "The {allowance} went up to [$60] back on 1 March", BO)
    assert told(april, older) == ["$70"]
    (chain,) = chains(said("01-05", "The {allowance} is [$40]"), older)
    assert chain.standing[0].starts_on == date(2026, 3, 1)


@pytest.mark.parametrize(
    ("relation", "outcome"),
    [
        ("restates", ["We use SQS."]),
        ("supersedes", ["We use Kafka., was We use SQS."]),
        ("conflicts", ["We use SQS. or We use Kafka."]),
        ("adds", ["We use SQS. and We use Kafka."]),
        ("unrelated", ["We use SQS.", "We use Kafka."]),
    ],
)
def test_a_language_model_chooses_the_relation_even_within_one_message(relation, outcome):
    old = said("03-04", "We use SQS.")
    new = said("03-04", "We use Kafka.", message_id=old.message_id)
    assert told(old, new, edges={(old, new): Edge(float(relation != "unrelated"), Relation(relation))}) == outcome


def test_people_and_numbers_outrank_a_language_model():
    old, new = said("03-04", "{Pro} is [$29]"), said("05-04", "{Pro} is [$49]", BO)
    replaces = {(old, new): Edge(1, Relation.SUPERSEDES)}
    assert told(old, new, edges=replaces, rulings=[ruling(old, new, "keep_earlier")]) == ["$29"]
    assert told(old, new, edges=replaces, rulings=[ruling(old, new, "unrelated")]) == ["$29", "$49"]
    assert told(old, new, edges={(old, new): Edge(1, Relation.RESTATES)}) == ["$49"]


def test_a_model_link_reaches_what_stands_and_only_that():
    a, b, other, c, d = (said(f"0{month}-01", text) for month, text in enumerate(["A", "B", "Other", "C", "D"], 1))
    replaces = Edge(1, Relation.SUPERSEDES)
    assert told(a, b, other, c, edges={(a, b): replaces, (b, other): Edge(1, Relation.ADDS), (a, c): replaces}) == [
        "Other and C, was B, was A"
    ]
    assert told(a, b, d, edges={(a, d): replaces, (b, d): replaces}) == ["D, was B, was A"]


def test_a_pair_that_the_model_left_out_leaves_no_two_values_standing():
    a, b, c = (said(f"0{month}-01", f"{{Pro}} is [${price}]") for month, price in enumerate([29, 49, 59], 1))
    echo, replaces, left_out = (
        said("04-01", "{Pro} is [$29]"),
        Edge(1, Relation.SUPERSEDES),
        Edge(0, Relation.UNRELATED),
    )
    assert told(a, b, c, edges={(a, b): replaces, (a, c): replaces, (b, c): left_out}) == ["$59, was $49, was $29"]
    edges = {(a, b): replaces, (a, echo): Edge(1, Relation.RESTATES)}
    assert told(a, b, echo, edges=edges | {(b, echo): left_out}) == ["$49, was $29"]
    assert told(a, b, echo, edges=edges | {(b, echo): replaces}) == ["$29, was $49, was $29"]


def random_facts(chance):
    forms = ["{Pro} is [$%d]"] * 3 + ["{Pro} is [$%d] until 30 June", "From 1 July {Pro} will be [$%d]"]
    forms += ["{Pro} is [$%d] from 1 May to 31 August", "{Pro} went to [$%d] back on 1 February", "Pro: %d"]
    facts = []
    for day in sorted(chance.sample(range(300), chance.randint(1, 14))):
        more = {"signal": chance.choice([*Fact.Signal.values, "plain", "plain"])}
        if facts and chance.random() < 0.2:
            more = {"origin": chance.choice(["corrected", "disputed"]), "amends": chance.choice(facts)}
        at = str(date(2026, 1, 1) + timedelta(days=day))
        facts.append(said(at, chance.choice(forms) % chance.randint(1, 4), chance.randint(1, 3), **more))
    return facts


@pytest.mark.parametrize("seed", range(4))
def test_any_statements_links_and_rulings_give_a_sound_timeline(seed):
    chance = random.Random(seed)
    for _ in range(150):
        facts = random_facts(chance)
        pairs = list(combinations(facts, 2))
        choices = [Edge(0.2), Edge(0.55), Edge(0.95), Edge(0.95), *(Edge(1, each) for each in Relation)]
        edges = {pair: chance.choice(choices) for pair in pairs if chance.random() < 0.5}
        edges |= {(fact.amends, fact): Edge(1) for fact in facts if fact.amends}
        rulings = [
            ruling(*pair, chance.choice(Ruling.Verdict.values), f"{chance.randint(1, 12):02}-15")
            for pair in chance.sample(pairs, len(pairs) // 20)
        ]
        outcomes = []
        for order in (facts, chance.sample(facts, len(facts))):
            found = chains(
                *order, edges=dict(chance.sample(list(edges.items()), len(edges))), rulings=rulings, today="11-01"
            )
            assert sorted(fact.anchor for chain in found for fact in chain.facts) == [fact.anchor for fact in facts]
            for chain in found:
                assert chain.standing
                assert all(step.successor for step in chain.replaced)
                for step in chain.steps:
                    path = [step]
                    while path[-1].successor:
                        assert path[-1].successor in set(chain.steps) - set(path)
                        path.append(path[-1].successor)
            outcomes.append({tuple((*step.facts, step.status, len(step.history)) for step in c.steps) for c in found})
        assert outcomes[0] == outcomes[1]


def test_nothing_that_a_guest_says_ends_a_members_value():
    chance = random.Random(17)
    forms = [
        "{Pro} is [$%d]",
        "From 1 September {Pro} is [$%d]",
        "{Pro} is [$%d] until 30 June",
        "{Pro} went to [$%d] back on 1 January",
    ]
    for _ in range(300):
        days = sorted(f"{chance.randint(2, 5):02}-{chance.randint(1, 28):02}" for _ in range(4))
        decided = said(days.pop(chance.randrange(4)), chance.choice(forms[:2]) % 49)
        claims = [
            said(day, chance.choice(forms) % chance.choice([49, 1, 2]), GUEST, signal=chance.choice(Fact.Signal.values))
            for day in days
        ]
        facts = sorted([decided, *claims], key=lambda fact: fact.said_at)
        relations = [None, None, Relation.SUPERSEDES, Relation.CONFLICTS]
        edges = {pair: Edge(chance.choice([0.55, 0.99]), chance.choice(relations)) for pair in combinations(facts, 2)}
        (chain,) = (each for each in chains(*facts, edges=edges) if decided in each.facts)
        assert chain.standing[-1] is chain.step_of(decided), [(each.text, each.said_at, each.signal) for each in facts]
