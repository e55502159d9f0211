"""Summaries of a thread or a period with no language model: firm facts, and quotations that are chosen by rule."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from memory.facts.completion import closing_message
from memory.models import Fact, Message, Person
from research.questions.summary_request import SummaryKind
from research.summaries import cues
from research.summaries.discussions import discussions_in, opening_of, replies_in, substance_of, weight_of
from research.summaries.lines import Line, Section, fact_lines, is_decision, is_in_own_words, worth_listing
from research.summaries.material import Material
from research.summaries.quotations import (
    answered_by,
    clarity,
    has_substance,
    needs_context,
    quoted,
    sentences_of,
    words_of,
)

SHORT_QUOTE = 200
REPORTED = re.compile(r'"[^"]{1,300}"|“[^”]{1,300}”')
MAIN_POINTS = 6
MAX_POINTS = 8
MIN_CLARITY = 0.4
LONG_OVERDUE = timedelta(days=30)
LONG_DISCUSSION = 20
MAX_DISCUSSIONS = 24
TIME_TO_ANSWER = timedelta(hours=20)


def has_lapsed(promise: str, age: timedelta) -> bool:
    """Few people report a small thing done. "I'll do it now" is not still open days later."""
    if cues.AT_ONCE.search(promise):
        return age.days > 1
    return age.days > (7 if cues.SHORT_NOTICE.search(promise) else 21)


class RuleSummariser:
    def __init__(self, material: Material, conversations: Sequence[list[Message]]) -> None:
        self.material, self.conversations = material, conversations
        self.messages = sorted((each for talk in conversations for each in talk), key=lambda each: each.at)
        self.included = set(self.messages)
        self.said = set(material.said) & self.included
        self.outside_threads: dict[int, list[Message]] = defaultdict(list)
        """By channel, oldest first."""
        for message in (each for each in self.messages if not each.thread_ts):
            self.outside_threads[message.channel_id].append(message)
        self.used: set[Message] = set()
        self.stated = {
            view.fact.message for view in material.views if view.step in view.chain.replaced or view.step.is_done
        }

    def without_repeats(self, lines: Iterator[Line] | Sequence[Line]) -> list[Line]:
        """Drop each quotation whose first message is already the first of another line."""
        kept = []
        for line in lines:
            if line.facts or not line.messages or line.messages[0] not in self.used:
                self.used |= set(line.messages[:1])
                kept.append(line)
        return kept

    def sentences(self, cue: re.Pattern[str]) -> Iterator[tuple[list[Message], Message, str]]:
        """The first firm sentence of each message that has the cue."""
        for talk in self.conversations:
            for message in talk:
                if message not in self.said or message in self.stated or cues.SOCIAL.search(message.text):
                    continue
                for sentence in (each for each in sentences_of(message) if cue.search(REPORTED.sub("", each))):
                    if not ("?" in sentence or cues.UNSURE.search(sentence) or cues.ABOUT_THE_MEETING.search(sentence)):
                        yield talk, message, sentence
                        break

    def in_context(self, section: Section, talk: list[Message], message: Message, sentence: str) -> Iterator[Line]:
        if not needs_context(message, sentence):
            yield Line.quoting(section, quoted(message, sentence), message)
        elif earlier := answered_by(talk, message):
            asked = quoted(earlier, sentences_of(earlier)[-1], SHORT_QUOTE)
            yield Line.quoting(section, f"{quoted(message, sentence, SHORT_QUOTE)} After {asked}", message, earlier)

    def is_here(self, fact: Fact) -> bool:
        return fact.message is None or fact.message.document_id is not None or fact.message in self.included

    def has_lapsed(self, fact: Fact) -> bool:
        """Whether to stop listing a commitment. One that a person or a language model wrote down stays until closed."""
        if not is_in_own_words(fact) or self.material.request.kind != SummaryKind.OPEN:
            return False
        if fact.due_on:
            return self.material.today - fact.due_on > LONG_OVERDUE
        return has_lapsed(fact.text, self.material.today - fact.said_at.date())

    def decisions(self) -> list[Line]:
        views = [view for view in self.material.views if is_decision(view) and self.is_here(view.fact)]
        successors = {view.step for view in views}
        latest = list(worth_listing(view for view in views if view.step.successor not in successors))
        lines = self.without_repeats(fact_lines(self.material.actor, latest))
        found = [
            *self.agreed(),
            *(line for each in self.sentences(cues.SETTLES) for line in self.in_context(Section.SOUNDS_SETTLED, *each)),
        ]
        return sorted(lines + self.without_repeats(found), key=lambda line: line.at)

    def agreed(self) -> Iterator[Line]:
        """Proposals that someone else accepted straight away."""
        for talk in self.conversations:
            for index, message in enumerate(talk):
                proposal = next(filter(cues.PROPOSES.search, sentences_of(message)), "")
                if (
                    proposal
                    and message not in self.stated
                    and has_substance(message)
                    and not needs_context(message, proposal)
                ):
                    others = (each for each in talk[index + 1 : index + 4] if each.author_id != message.author_id)
                    if (reply := next(others, None)) and reply in self.said and cues.AGREES.match(reply.text):
                        text = f"{quoted(message, proposal)} Then {quoted(reply, most=SHORT_QUOTE)}"
                        yield Line.quoting(Section.SOUNDS_SETTLED, text, message, reply)

    def facts(self) -> list[Line]:
        standing = (view for view in self.material.views if not view.step.successor and self.is_here(view.fact))
        views = [
            view for view in standing if not is_decision(view) and view.chain.facts[0].kind != Fact.Kind.COMMITMENT
        ]
        views = [view for view in worth_listing(views) if view.fact.message not in self.used]
        return self.without_repeats(fact_lines(self.material.actor, views, Section.FACTS))

    def tasks(self) -> list[Line]:
        """The stored commitments, then promises that capture passed over, latest first."""
        material, people = self.material, self.material.request.people
        views = [view for view in worth_listing(material.commitments) if self.is_here(view.fact)]
        views = [view for view in views if not self.has_lapsed(view.fact)]
        lines = self.without_repeats(fact_lines(material.actor, views, Section.TASKS))
        found: list[Line] = []
        is_a_list = material.request.kind == SummaryKind.OPEN
        for talk, message, sentence in self.sentences(cues.PROMISES):
            is_over = has_lapsed(sentence, material.today - message.at.date() if is_a_list else timedelta())
            if not (is_over or re.search(r"\bI can\b.*\bbut\b", sentence)) and (not people or message.author in people):
                for line in self.in_context(Section.PROMISED, talk, message, sentence):
                    found += [] if closing_message(message, message.author_id, line.text, self.messages) else [line]
        return lines + self.without_repeats(sorted(found, key=lambda line: line.at, reverse=True))

    def answerers(self, talk: list[Message], message: Message) -> set[int | None]:
        """Who spoke after it: in its conversation or, outside threads, in the channel before long."""
        later = [each for each in talk if each.at > message.at]
        if not talk[-1].thread_ts:
            beside = self.outside_threads[message.channel_id]
            start = bisect_right(beside, message.at, key=lambda each: each.at)
            later += beside[start : bisect_left(beside, message.at + TIME_TO_ANSWER, key=lambda each: each.at)]
        return {each.author_id for each in later} - {message.author_id}

    def asked_of(self, section: Section, people: Sequence[Person]) -> list[Line]:
        lines = [
            Line.quoting(section, quoted(message, sentence), message)
            for talk in self.conversations
            for message in talk
            for person in people
            if f"@{person.name}" in " ".join(sentences_of(message)) and message in self.said and has_substance(message)
            if person.pk not in {message.author_id, *self.answerers(talk, message)}
            for sentence in sentences_of(message)
            if f"@{person.name}" in sentence and cues.REQUESTS.search(sentence)
        ]
        return self.without_repeats(lines[::-1])

    def questions(self) -> list[Line]:
        """Those after which nobody else said anything."""
        lines = [
            Line.quoting(Section.ASKED, quoted(message, sentence), message)
            for talk in self.conversations
            for message in substance_of(talk)
            if message in self.said and not message.reactions
            for sentence in sentences_of(message)
            if sentence.endswith("?") and not needs_context(message, sentence)
            if message is talk[0] or cues.ASKS_EVERYONE.search(sentence)
            if not self.answerers(talk, message)
        ]
        return self.without_repeats(lines[::-1])

    def topics(self) -> list[Line]:
        parts = [part for talk in self.conversations for part in discussions_in(talk) if self.said & set(part)]
        lines = []
        for part in sorted(parts, key=weight_of, reverse=True)[:MAX_DISCUSSIONS]:
            if (opening := opening_of(part)) is None or (opening in self.used and not part[-1].thread_ts):
                continue
            recent = [each for each in part if each is opening or (each in self.said and each not in self.used)]
            replies = replies_in(recent, opening, 1 + (len(recent) > LONG_DISCUSSION))
            is_new = opening in self.said and opening not in self.used
            if replies or (is_new and clarity(opening) > MIN_CLARITY):
                text = " Later, ".join(quoted(each) for each in (opening, *replies))
                cited = [opening, *replies] if is_new else [*replies, opening]
                lines.append(Line.quoting(Section.TOPICS, text, *cited))
        return self.without_repeats(lines)

    def period(self) -> list[Line]:
        reader = self.material.actor.person
        lines = self.decisions() + self.asked_of(Section.FOR_YOU, [reader] if reader else [])
        return lines + self.tasks() + self.questions() + self.facts() + self.topics()

    def open_items(self) -> list[Line]:
        people = self.material.request.people
        return self.tasks() + (self.asked_of(Section.ASKED, people) if people else self.questions())

    def thread(self) -> list[Line]:
        opening = self.messages[0] if words_of(self.messages[0]) else opening_of(self.messages)
        if opening is None:
            return []
        lines = self.without_repeats([Line.quoting(Section.OPENING, quoted(opening, most=2 * SHORT_QUOTE), opening)])
        lines += [line for line in self.decisions() + self.tasks() if line.messages[:1] != [opening]]
        settled = [
            self.messages.index(m)
            for line in lines
            if line.section in (Section.DECISIONS, Section.SOUNDS_SETTLED)
            for m in line.messages[:1]
            if m in self.said
        ]
        near = {each for index in settled for each in self.messages[max(0, index - 2) : index + 3]}
        reasons = [
            line
            for each in self.sentences(cues.BECAUSE)
            if each[1] in near
            for line in self.in_context(Section.WHY, *each)
        ]
        lines += self.without_repeats(reasons[-1:]) + self.questions()
        ending = [each for each in substance_of(self.messages)[-1:] if each not in self.used]
        rest = [each for each in self.messages if each is opening or each not in (*self.used, *ending)]
        points = replies_in(rest, opening, min(MAIN_POINTS + len(rest) // LONG_DISCUSSION, MAX_POINTS)) + ending
        return lines + self.without_repeats([Line.quoting(Section.POINTS, quoted(each), each) for each in points])
