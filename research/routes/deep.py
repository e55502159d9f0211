"""The research route: plan, glossary, search, graph, report, learn."""

from django.db.models import Q

from memory.citations.sources import message_source
from memory.models import Fact, Message
from memory.search.query import FILTER, MAX_CHARACTERS
from memory.text.numbers import count_with_noun
from memory.timeline.chain import Chain
from memory.timeline.selectors import chains_of
from memory.timeline.successors import successors
from research.answering.answer import Answer, Claim, shortened
from research.answering.ask import ask, end_of
from research.answering.evidence import HITS, EvidenceBuilder, searched
from research.answering.from_timeline import messages_of
from research.deep.missed_facts import schedule_learning
from research.deep.pool import messages_by_id
from research.deep.retrieval import DeepResults, DeepSearch
from research.glossary.client import look_up_terms
from research.glossary.lookup import Definition, term_pattern
from research.questions.plan import Plan, plan_for
from research.reader.best_answer import model_answer
from research.reports import sections
from research.reports.graph import graph_of
from research.reports.report import Report
from research.reports.sections import Discussion
from research.routes.simple import nearby_messages, with_conversation
from research.runs.context import RunContext
from research.runs.live_search import fresh_results
from research.runs.reply import Reply

DISCUSSIONS = 4
QUOTES_OF_EACH = 2
BEST_MESSAGES = 8
MAX_CHAINS = 6
DEFINITION_WEIGHT = 0.5


def answer_by_research(context: RunContext) -> Reply:
    actor = context.actor
    trace = context.trace
    before = end_of(context.as_of, context.actor)
    plan = plan_for(context.question)
    trace.ended("Plan", f"Split the question into {count_with_noun(len(plan.queries), 'search phrase')}.", plan.queries)

    definitions, how = look_up_terms(actor, context.question, before)
    meanings = [f"{each.term} = {each.meaning}" for each in definitions]
    trace.ended(
        "Glossary", f"Asked the glossary {how}, and found {count_with_noun(len(meanings), 'definition')}.", meanings
    )

    results = DeepSearch(actor, context.question, plan, definitions, before).result()
    discussions = discussions_of(context, results)
    live = [] if context.as_of else fresh_results(actor, context.live, context.question)
    trace.ended("Search", f"Weighed {count_with_noun(len(results.discussions), 'discussion')}.", results.hops)

    by_model = context.model and model_answer(
        context, evidence_for_model(context, plan, definitions, results), is_report=True
    )
    answers = {context.question: by_model} if by_model else answers_to(context, plan, definitions)
    chains = chains_for(context, answers, results)
    report = Report(shortened(context.question, 150), graph=graph_of(chains))
    edges = report.graph.sentences()
    trace.ended(
        "Graph",
        f"Resolved {count_with_noun(len(chains), 'timeline')}, with {count_with_noun(len(edges), 'edge')}.",
        edges,
    )

    reply = combined(answers, discussions)
    reply.report, reply.live = report, live
    reply.notices = list(dict.fromkeys(reply.notices + results.notices))
    defining = messages_by_id(actor, [each.message_id for each in definitions if each.message_id])
    said = [message for each in discussions for message in each.messages]
    sections.write_answers(report, answers)
    sections.write_timeline(report, chains, actor.zone)
    sections.write_discussions(report, discussions, replaced_messages(context, said, chains), actor.zone)
    for each, meaning in zip(definitions, meanings, strict=True):
        report.add("Terms", meaning, [message_source(defining[each.message_id])] if each.message_id in defining else [])
    sections.write_gaps(report, answers, results.missing)
    facts = [fact for chain in chains for fact in chain.facts]
    reply.facts = list(dict.fromkeys(reply.facts + facts))
    reply.messages = list(dict.fromkeys([*reply.messages, *messages_of(facts), *said, *defining.values()]))
    reply.entry_ids = [each.entry_id for each in definitions if each.entry_id]
    trace.ended("Report", f"Wrote the report, with {count_with_noun(len(report.sources), 'source')}.")

    missed = schedule_learning(actor.workspace, facts) if context.is_recorded else 0
    trace.ended("Learn", f"Queued {count_with_noun(missed, 'statement')} that capture had missed.")
    return reply


def replaced_messages(context: RunContext, messages: list[Message], chains: list[Chain]) -> set[int]:
    """The ids of the messages whose statements no longer hold."""
    replaced = set(successors(actor=context.actor, messages=messages)) if context.as_of is None else set()
    replaced |= {each.pk for chain in chains for step in chain.replaced for each in messages_of(step.facts)}
    replaced -= {each.pk for chain in chains for step in chain.standing for each in messages_of(step.facts)}
    return replaced


def evidence_for_model(
    context: RunContext, plan: Plan, definitions: list[Definition], results: DeepResults
) -> EvidenceBuilder:
    """What the simple route would read, and beside it what the further hops found."""
    builder = searched(context.actor, context.question, end_of(context.as_of, context.actor), context.run.asked_in)
    for part in plan.parts:
        builder.search(part, whole=2)
    builder.add(dict.fromkeys(results.ranked[:HITS], 0), whole=2)
    builder.add({each.message_id: 0 for each in definitions if each.message_id}, DEFINITION_WEIGHT, whole=0)
    return with_conversation(builder, nearby_messages(context))


def discussions_of(context: RunContext, results: DeepResults) -> list[Discussion]:
    top = results.discussions[:DISCUSSIONS]
    rank = {pk: index for index, pk in enumerate(results.ranked)}
    rows = messages_by_id(context.actor, [pk for each in top for pk in each])
    discussions = []
    for ids in top:
        messages = [rows[pk] for pk in ids if pk in rows and rows[pk].ref != context.run.asked_in]
        best = sorted(messages, key=lambda message: rank[message.pk])[:QUOTES_OF_EACH]
        if messages:
            discussions.append(Discussion(messages, [each for each in messages if each in best]))
    return discussions


def answers_to(context: RunContext, plan: Plan, definitions: list[Definition]) -> dict[str, Answer]:
    """An answer for each part. Where the parts do not get answers of their own, one for the whole."""

    def answer(question: str) -> Answer:
        found = ask(actor=context.actor, question=question[:MAX_CHARACTERS], as_of=context.as_of)
        for each in definitions[:2] if found.status == "unknown" else []:
            reworded = term_pattern(each.term).sub(each.meaning.replace("\\", ""), question)[:MAX_CHARACTERS]
            if reworded != question:
                again = ask(actor=context.actor, question=reworded, as_of=context.as_of)
                if again.status != "unknown":
                    return again
        return found

    filters = "".join(f" {match[0]}" for match in FILTER.finditer(context.question))
    parts = {part: answer(part + filters) for part in plan.parts}
    first_sources = [each.citations[0]["permalink"] for each in parts.values() if each.citations]
    if first_sources and len(set(first_sources)) == len(first_sources):
        return parts
    return {context.question: answer(context.question)}


def chains_for(context: RunContext, answers: dict[str, Answer], results: DeepResults) -> list[Chain]:
    """The timelines that answer, then those of the decisions in the best messages."""
    chains = [each.chain for each in answers.values() if each.chain]
    if any(each.worded_by for each in answers.values()):  # the model has said which ones are relevant
        return chains
    top = [pk for pk in results.ranked[:BEST_MESSAGES] if any(pk in each for each in results.discussions[:DISCUSSIONS])]
    stated = Fact.objects.visible_to(context.actor).filter(Q(message__in=top) | Q(proposal__in=top))
    listed = [fact.pk for each in answers.values() if not each.chain for fact in each.facts]
    before = end_of(context.as_of, context.actor)
    for chain in chains_of(context.actor, [*listed, *stated.values_list("pk", flat=True)], before=before):
        if not any(fact in known.facts for known in chains for fact in chain.facts):
            chains.append(chain)
    return chains[:MAX_CHAINS]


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
