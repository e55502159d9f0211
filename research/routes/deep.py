"""The research route: plan, glossary, search, graph, report, learn."""

from django.db.models import Q

from memory.citations.sources import message_source
from memory.models import Fact, Message
from memory.search.query import FILTER, MOST_CHARACTERS
from memory.timeline.chain import Chain
from memory.timeline.selectors import chains_of
from memory.timeline.successors import successors
from research.answering.answer import Answer, Claim, shortened
from research.answering.ask import ask, end_of
from research.answering.evidence import HITS, EvidenceBuilder, searched
from research.answering.from_timeline import messages_of
from research.deep.missed_facts import schedule_learning
from research.deep.pool import messages_by_id
from research.deep.retrieval import Gathered, Gathering
from research.glossary.client import expand
from research.glossary.lookup import Definition, whole
from research.questions.plan import Plan, plan_for
from research.reader.best_answer import model_answer
from research.reports import sections
from research.reports.graph import graph_of
from research.reports.report import Report
from research.reports.sections import Discussion, counted
from research.routes.simple import at_hand, with_conversation
from research.runs.context import Asking
from research.runs.live_search import fresh_results
from research.runs.reply import Reply

DISCUSSIONS = 4
QUOTES_OF_EACH = 2
LEADING_MESSAGES = 8
MOST_CHAINS = 6
DEFINITION_WEIGHT = 0.5


def research(asking: Asking) -> Reply:
    actor, trace, before = asking.actor, asking.trace, end_of(asking.as_of, asking.actor)
    plan = plan_for(asking.question)
    trace.ended("Plan", f"Split the question into {counted(len(plan.queries), 'search phrase')}.", plan.queries)

    definitions, way = expand(actor, asking.question, before)
    meanings = [f"{each.term} = {each.meaning}" for each in definitions]
    trace.ended("Glossary", f"Asked the glossary {way}, and found {counted(len(meanings), 'definition')}.", meanings)

    gathered = Gathering(actor, asking.question, plan, definitions, before).result()
    discussions = discussions_of(asking, gathered)
    live = [] if asking.as_of else fresh_results(actor, asking.live, asking.question)
    trace.ended("Search", f"Weighed {counted(len(gathered.discussions), 'discussion')}.", gathered.hops)

    read = asking.model and model_answer(asking, leads(asking, plan, definitions, gathered), is_report=True)
    answers = {asking.question: read} if read else answers_to(asking, plan, definitions)
    chains = chains_for(asking, answers, gathered)
    report = Report(shortened(asking.question, 150), graph=graph_of(chains))
    edges = report.graph.sentences()
    trace.ended("Graph", f"Resolved {counted(len(chains), 'timeline')}, with {counted(len(edges), 'edge')}.", edges)

    reply = combined(answers, discussions)
    reply.report, reply.live, reply.notices = report, live, list(dict.fromkeys(reply.notices + gathered.notices))
    defining = messages_by_id(actor, [each.message_id for each in definitions if each.message_id])
    said = [message for each in discussions for message in each.messages]
    replaced = set(successors(actor=actor, messages=said)) if before is None else set()
    replaced |= {each.pk for chain in chains for step in chain.replaced for each in messages_of(step.facts)}
    replaced -= {each.pk for chain in chains for step in chain.standing for each in messages_of(step.facts)}
    sections.write_answers(report, answers)
    sections.write_timeline(report, chains, actor.zone)
    sections.write_discussions(report, discussions, replaced, actor.zone)
    for each, meaning in zip(definitions, meanings, strict=True):
        report.add("Terms", meaning, [message_source(defining[each.message_id])] if each.message_id in defining else [])
    sections.write_gaps(report, answers, gathered.missing)
    facts = [fact for chain in chains for fact in chain.facts]
    reply.facts = list(dict.fromkeys(reply.facts + facts))
    reply.messages = list(dict.fromkeys([*reply.messages, *messages_of(facts), *said, *defining.values()]))
    reply.entry_ids = [each.entry_id for each in definitions if each.entry_id]
    trace.ended("Report", f"Wrote the report, with {counted(len(report.sources), 'source')}.")

    missed = 0 if asking.is_trial else schedule_learning(actor.workspace, facts)
    trace.ended("Learn", f"Queued {counted(missed, 'statement')} that capture had missed.")
    return reply


def leads(asking: Asking, plan: Plan, definitions: list[Definition], gathered: Gathered) -> EvidenceBuilder:
    """What the simple route would read, and beside it what the further hops found."""
    builder = searched(asking.actor, asking.question, end_of(asking.as_of, asking.actor), asking.run.asked_in)
    for part in plan.parts:
        builder.search(part, whole=2)
    builder.add(dict.fromkeys(gathered.ranked[:HITS], 0), whole=2)
    builder.add({each.message_id: 0 for each in definitions if each.message_id}, DEFINITION_WEIGHT, whole=0)
    return with_conversation(builder, at_hand(asking))


def discussions_of(asking: Asking, gathered: Gathered) -> list[Discussion]:
    leading, place = gathered.discussions[:DISCUSSIONS], {pk: place for place, pk in enumerate(gathered.ranked)}
    rows = messages_by_id(asking.actor, [pk for each in leading for pk in each])
    discussions = []
    for ids in leading:
        messages = [rows[pk] for pk in ids if pk in rows and rows[pk].ref != asking.run.asked_in]
        best = sorted(messages, key=lambda message: place[message.pk])[:QUOTES_OF_EACH]
        discussions += [Discussion(messages, [each for each in messages if each in best])] if messages else []
    return discussions


def answers_to(asking: Asking, plan: Plan, definitions: list[Definition]) -> dict[str, Answer]:
    """An answer for each part. Where the parts do not get answers of their own, one for the whole."""

    def answer(question: str) -> Answer:
        found = ask(actor=asking.actor, question=question[:MOST_CHARACTERS], as_of=asking.as_of)
        for each in definitions[:2] if found.status == "unknown" else []:
            reworded = whole(each.term).sub(each.meaning.replace("\\", ""), question)[:MOST_CHARACTERS]
            if reworded != question:
                again = ask(actor=asking.actor, question=reworded, as_of=asking.as_of)
                if again.status != "unknown":
                    return again
        return found

    filters = "".join(f" {match[0]}" for match in FILTER.finditer(asking.question))
    parts = {part: answer(part + filters) for part in plan.parts}
    leads = [each.citations[0]["permalink"] for each in parts.values() if each.citations]
    if leads and len(set(leads)) == len(leads):
        return parts
    return {asking.question: answer(asking.question)}


def chains_for(asking: Asking, answers: dict[str, Answer], gathered: Gathered) -> list[Chain]:
    """The timelines that answer, then those of the decisions in the leading messages."""
    chains = [each.chain for each in answers.values() if each.chain]
    if any(each.worded_by for each in answers.values()):  # the model has said which ones bear on the question
        return chains
    leading = [
        pk
        for pk in gathered.ranked[:LEADING_MESSAGES]
        if any(pk in each for each in gathered.discussions[:DISCUSSIONS])
    ]
    stated = Fact.objects.visible_to(asking.actor).filter(Q(message__in=leading) | Q(proposal__in=leading))
    listed = [fact.pk for each in answers.values() if not each.chain for fact in each.facts]
    before = end_of(asking.as_of, asking.actor)
    for chain in chains_of(asking.actor, [*listed, *stated.values_list("pk", flat=True)], before=before):
        if not any(fact in known.facts for known in chains for fact in chain.facts):
            chains.append(chain)
    return chains[:MOST_CHAINS]


def combined(answers: dict[str, Answer], discussions: list[Discussion]) -> Reply:
    known = [each for each in answers.values() if each.status != "unknown"]
    reply = Reply.of((known or list(answers.values()))[0])
    if not known and not reply.worded_by:
        nearest: list[Message] = [message for each in discussions for message in each.best]
        reply.nearest = [message_source(message) for message in nearest]
        if nearest:
            reply.claims = [Claim("No one statement settles this. The report has the closest discussions.")]
            reply.summary = ""
    elif known and len(answers) > 1:
        reply.status = "disputed" if any(each.status == "disputed" for each in known) else "answered"
        parts = [Claim(f"{question} {each.lead}", each.claims[0].sources) for question, each in answers.items()]
        reply.claims = [Claim(shortened(" · ".join(each.lead for each in known))), *parts]
        reply.summary, reply.quotations = "", []
        reply.citations = [each.citations[0] for each in known] + [c for each in known for c in each.citations[1:]]
        reply.history = [source for each in known for source in each.history]
        reply.facts = [fact for each in known for fact in each.facts]
        reply.messages = [message for each in known for message in each.messages]
    return reply
