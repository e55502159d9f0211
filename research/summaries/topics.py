"""A topic's status, who knows it and what someone works on, with no language model."""

from collections import defaultdict
from datetime import timedelta

from memory.facts.selectors import fact_views
from memory.models import Fact, Message, Person
from memory.text.numbers import count_with_noun
from memory.text.terms import query_terms
from memory.timeline.selectors import FactView
from research.summaries import cues
from research.summaries.discussions import centrality, discussions_in, opening_of
from research.summaries.lines import Line, Section, fact_lines, is_decision, worth_listing
from research.summaries.material import Material
from research.summaries.quotations import (
    best_sentence,
    clarity,
    has_substance,
    needs_context,
    quoted,
    sentences_of,
    words_of,
)

LATEST = 3
STEPS = 4
BLOCKERS = 2
PEOPLE = 4
SHOWN_OF_EACH = 2
LATELY = timedelta(days=7)
SHORT_QUOTE = 200
FOCUSED = 350
MIN_SCORE = 0.12


class Topic:
    def __init__(self, material: Material) -> None:
        self.material = material
        self.terms = query_terms(material.request.topic)
        self.scores = {
            each: relevance * clarity(each) * (0.2 if self.sentence(each).endswith("?") else 1) * self.focus(each)
            for each, relevance in material.relevance.items()
            if has_substance(each)
        }

    def focus(self, message: Message) -> float:
        """A long announcement names many things in passing."""
        return min(1, (FOCUSED / len(" ".join(sentences_of(message)))) ** 2)

    def sentence(self, message: Message) -> str:
        return best_sentence(message, self.terms)

    def line(self, section: Section, message: Message) -> Line:
        return Line.quoting(section, quoted(message, self.sentence(message)), message)

    def standing(self) -> list[FactView]:
        """The firm facts about it that hold, oldest first, wherever their latest change was said."""
        material = self.material
        chains = {view.chain for view in material.views if view.fact.message in self.scores}
        ids = [step.first.pk for chain in chains for step in chain.standing]
        views = fact_views(actor=material.actor, fact_ids=ids, before=material.evidence.before)
        here = (views[pk] for pk in ids if pk in views)
        here = (
            each for each in here if not material.request.channels or each.fact.channel in material.request.channels
        )
        return sorted(worth_listing(filter(is_decision, here)), key=lambda view: view.fact.said_at)

    def best(self, messages: list[Message], most: int) -> list[Message]:
        """In time order. News of progress counts for most."""
        ranked = sorted(messages, key=lambda each: -self.scores[each] * (2 if cues.PROGRESS.search(each.text) else 1))
        return sorted(ranked[:most], key=lambda each: each.at)

    def status(self) -> list[Line]:
        """The latest word is not claimed to be where it stands, unless it is a fact that still does."""
        if not self.scores:
            return []
        self.scores = {each: score for each, score in self.scores.items() if score > MIN_SCORE} or self.scores
        last = max(each.at for each in self.scores)
        now = [view for view in self.standing()[-1:] if view.fact.said_at >= last]
        lines = fact_lines(self.material.actor, now, Section.NOW)
        recent = [] if now else [each for each in self.scores if last - each.at < LATELY]
        latest = self.best([each for each in recent if each.at.date() == last.date()], 1)
        blocked = self.best([each for each in recent if cues.BLOCKS.search(self.sentence(each))], BLOCKERS)
        blocked = [each for each in blocked if each not in latest and last - each.at < LATELY / 2]
        latest += self.best([each for each in recent if each not in (*latest, *blocked)], LATEST - 1)
        lines += [self.line(Section.LATEST, each) for each in sorted(latest, key=lambda each: each.at, reverse=True)]
        used = {*blocked, *(message for line in lines for message in line.messages)}
        days: dict[object, list[Message]] = defaultdict(list)
        for each in self.scores:
            days[each.at.date()] += [] if each in used or any(each.at > m.at for m in latest) else [each]
        steps = self.best([each for said in days.values() for each in self.best(said, 1)], STEPS)
        return lines + [self.line(Section.HISTORY, m) for m in steps] + [self.line(Section.HELD_UP, m) for m in blocked]

    def experts(self) -> list[Line]:
        """Its owner, then those who said most about it in different discussions. Asking does not count."""
        owners = [view for view in self.standing() if view.fact.kind == Fact.Kind.OWNER][-1:]
        told: dict[Person, dict[object, Message]] = defaultdict(dict)
        expertise: dict[Person, float] = defaultdict(float)
        for message in sorted(self.scores, key=lambda each: -self.scores[each]):
            if (author := message.author) and not cues.NEEDS_HELP.search(self.sentence(message)):
                is_first = told[author].setdefault(message.thread_ts or message.at.date(), message) is message
                expertise[author] += self.scores[message] * (1 if is_first else 0.5) * (1.5 if message.thread_ts else 1)
        lines = fact_lines(self.material.actor, owners, Section.PEOPLE)
        for person in sorted(expertise, key=lambda each: -expertise[each])[:PEOPLE]:
            if expertise[person] > max(expertise.values()) / 6:
                shown = list(told[person].values())[:SHOWN_OF_EACH]
                count = len(told[person])
                quotes = " and ".join(f"“{words_of(each, self.sentence(each), SHORT_QUOTE)}”" for each in shown)
                text = f"{person.name} spoke of it in {count_with_noun(count, 'discussion')}: {quotes}"
                lines.append(Line.quoting(Section.PEOPLE, text, *shown))
        return lines


def activity(material: Material, conversations: list[list[Message]]) -> list[Line]:
    """The discussions in which the person spoke of their own work or said most, each by their most telling message."""
    found = []
    said = set(material.said)
    for part in (part for talk in conversations for part in discussions_in(talk)):
        scores = {m: s for m, s in centrality(part).items() if m in said and m.author in material.request.people}
        boosted = {each: score * (4 if cues.OWN_WORK.search(each.text) else 1) for each, score in scores.items()}
        if best := max(boosted, key=lambda each: boosted[each], default=None):
            sentence = next(filter(cues.OWN_WORK.search, sentences_of(best)), sentences_of(best)[0])
            opening = opening_of(part)
            text = quoted(best, sentence)
            cited = [best]
            if opening and opening.at < best.at and (best.thread_ts or needs_context(best, sentence)):
                text = f"{text} In reply to “{words_of(opening, most=SHORT_QUOTE // 2)}”"
                cited = [best, opening]
            found.append((boosted[best] + len(scores) ** 0.5, Line.quoting(Section.TOPICS, text, *cited)))
    return [line for _, line in sorted(found, key=lambda each: -each[0])]
