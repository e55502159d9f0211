"""Find the sentence, list or row that answers a question, with no language model."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from memory.documents.tables import without_rows
from memory.models import Message
from memory.neural.encoders import encoder
from memory.text.sections import SEPARATOR
from research.answering.evidence import Evidence
from research.answering.files.coverage import Question, Word, terms_in
from research.answering.files.lists import item_asked_for, lead_in_of
from research.answering.files.rows import Cell, TableRow, asked_cell, lacks_column, rows_in

BEST_HITS, BEST_BY_WORDS, JUDGED = 10, 5, 7
MIN_SHARE, WHOLE_SHARE = 0.35, 0.93
# The log odds of being the answer, from the judge's, the share of the question that is covered, and search's order.
BIAS, JUDGE_WEIGHT, SHARE_WEIGHT, RANK_WEIGHT, KEY_WEIGHT = -3.5, 0.8, 9.0, 1.0, 3.0
SURE_FROM = 0.72
AS_GOOD, NEARLY_AS_LIKELY = 0.01, 1.5
SAME_WORDS = 0.6


@dataclass(eq=False)
class Finding:
    message: Message
    row: TableRow | None
    rank: int
    """Its place in search's order, among documents and tables."""
    item: str = ""
    """The one item of a list that is asked about."""
    exact_share: float = 0
    share: float = 0
    """How much of the question it covers, counting words of like meaning."""
    credits: dict[Word, float] = field(default_factory=dict)
    odds: float = 0
    cell: Cell | None = None
    neighbour: Message | None = None
    """The sentence after it, where that is nearly as likely to hold the answer."""

    @property
    def body(self) -> str:
        return self.row.shown if self.row else self.item or self.message.body

    @property
    def text(self) -> str:
        """With what a person would see above it: the file's name and headings, or the words above a pasted table."""
        message = self.message
        if not message.document:
            return f"{without_rows(message.text)} {self.body}"
        title = (message.document.name.rpartition(".")[0] or message.document.name).replace("-", " ").replace("_", " ")
        above = [title, message.section.replace(SEPARATOR, ": "), lead_in_of(message.body) if self.item else ""]
        return ". ".join(filter(None, [*above, self.body]))

    @property
    def is_sentence(self) -> bool:
        return "\n" not in self.message.body and self.body.endswith((".", "!", "]"))


def sure_findings(judged: list[Finding], question: Question, evidence: Evidence) -> list[Finding]:
    """The answer, then any that the question does not tell from it."""
    if not (eligible := [each for each in judged if may_answer(each, question)]):
        return []
    best = eligible[0]
    best.neighbour = next((each.message for each in eligible if goes_with(each, best, evidence)), None)
    alike = [best, *(each for each in judged if is_rival(each, best))]
    # A word that none of them covers may be just what would tell them apart, as "interns" would.
    if alike[1:] and best.share < WHOLE_SHARE:
        return []
    own = sum(math.exp(each.odds) for each in eligible if each in alike or each.message == best.neighbour)
    return alike if own / (1 + sum(math.exp(each.odds) for each in eligible)) >= SURE_FROM else []


def candidates_in(evidence: Evidence, question: Question) -> list[Finding]:
    """The best by search and by their words, each with how much of the question it covers."""
    found: dict[tuple[str, str], Finding] = {}  # a file may be in several channels
    nearby: dict[str, set[str]] = defaultdict(set)
    messages = dict.fromkeys([*(hit.message for hit in evidence.hits), *evidence.messages])
    for rank, message in enumerate(each for each in messages if each.document_id or "| " in each.text):
        rows = rows_in(message.text, question)
        whole = [Finding(message, None, rank)] if message.document_id else []
        for finding in [Finding(message, row, rank) for row in rows] or whole:
            finding.exact_share = question.exact_share(terms_in(finding.text))
            found.setdefault((message.section, finding.body), finding)
            nearby[message.thread_ts] |= set() if rows else terms_in(message.body)
    by_words = sorted(found.values(), key=lambda each: -each.exact_share)[:BEST_BY_WORDS]
    chosen = [each for each in dict.fromkeys([*list(found.values())[:BEST_HITS], *by_words]) if each.exact_share]
    for each in chosen:
        each.item = "" if each.row else item_asked_for(each.message.body, each.message.section, question)
        each.credits = question.credits(each.text, () if each.row else nearby[each.message.thread_ts])
        each.share = question.share(each.credits)
    return [each for each in chosen if each.share >= MIN_SHARE]


def judge(candidates: list[Finding], question: Question) -> list[Finding]:
    """The likeliest first. Raises `ModelUnavailable`."""
    for each in candidates:
        # A row counts for less the less of its keys the question names: "adult" is half of "two adults".
        unnamed = 1 - min((cell.named for cell in each.row.keys), default=0) if each.row else 0
        each.odds = BIAS + SHARE_WEIGHT * each.share - RANK_WEIGHT * math.log1p(each.rank) - KEY_WEIGHT * unnamed
    best = sorted(candidates, key=lambda each: -each.odds)[:JUDGED]
    pairs = [(question.text, each.text) for each in best]
    for each, odds in zip(best, encoder("answers").log_odds(pairs) if pairs else [], strict=True):
        each.odds += JUDGE_WEIGHT * odds
        each.cell = asked_cell(each.row, question) if each.row else None
    return sorted(best, key=lambda each: -each.odds)


def may_answer(finding: Finding, question: Question) -> bool:
    """Another product, ticket or year is no answer, and neither is a row for something else."""
    row, has_names = finding.row, all(credit for word, credit in finding.credits.items() if word.is_name)
    return has_names and not (row and (not row.keys or lacks_column(row, finding.cell, finding.credits, question)))


def goes_with(other: Finding, best: Finding, evidence: Evidence) -> bool:
    is_next = (best.message.pk, other.message.pk) in evidence.adjacent
    return is_next and best.is_sentence and other.is_sentence and other.odds > best.odds - NEARLY_AS_LIKELY


def is_rival(other: Finding, best: Finding) -> bool:
    """Another row with the same keys, or much the same sentence under another heading or in another file."""
    if other is best or other.exact_share < best.exact_share - AS_GOOD:
        return False
    if best.row and other.row:
        return best.row.keys == other.row.keys
    if best.share >= WHOLE_SHARE > other.share:  # as "staff" stands for "employees"
        return False
    a, b = ({term for term in terms_in(each.body) if term.isalpha()} for each in (best, other))
    is_apart = other.message.thread_ts != best.message.thread_ts
    return is_apart and not (best.row or other.row) and len(a & b) >= SAME_WORDS * len(a | b)
