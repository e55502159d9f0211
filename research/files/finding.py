"""Find the passage or the row that answers a question, with no language model."""

from collections import defaultdict
from dataclasses import dataclass, replace

from memory.documents.tables import is_row
from memory.models import Message
from research.answering.evidence import Evidence
from research.files.matching import Question, likeness, terms_in
from research.files.rows import Cell, TableRow, asked_cell, rows_in, share_named

CLOSELY_READ = 10
LEAST_EXACT_SHARE = 0.25
LEAST_SHARE = 0.65
WHOLE_SHARE = 0.93
UNCOVERED = 0.3
MEANING_WEIGHT, KIND_WEIGHT, KEY_WEIGHT = 0.6, 0.15, 0.15
AS_GOOD, NEARLY_AS_GOOD = 0.01, 0.2
SAME_WORDS = 0.6


@dataclass(frozen=True)
class Finding:
    message: Message
    row: TableRow | None
    exact_share: float = 0
    share: float = 0
    """How much of the question it covers, counting words of like meaning."""
    score: float = 0
    cell: Cell | None = None
    is_answer: bool = False
    neighbour: Message | None = None
    """The sentence before or after it, where that is nearly as likely to hold the answer."""

    @property
    def body(self) -> str:
        return self.row.line if self.row else self.message.body

    @property
    def text(self) -> str:
        """With what a person would see around it: the file's name and headings, or the words above a pasted table."""
        message = self.message
        if message.document:
            title = message.document.name.rpartition(".")[0] or message.document.name
            return f"{title.replace('-', ' ').replace('_', ' ')}\n{message.text}"
        return "\n".join([*(line for line in message.text.split("\n") if not is_row(line)), self.body])


def findings_in(evidence: Evidence, question: Question) -> list[Finding]:
    """The best answer, then any that the question does not tell from it. Empty where nothing surely answers."""
    messages = list(dict.fromkeys([*(hit.message for hit in evidence.hits), *evidence.messages]))
    nearby: dict[str, set[str]] = defaultdict(set)
    candidates: list[Finding] = []
    for message in messages:
        if rows := rows_in(message.text, question):
            candidates += [Finding(message, row) for row in rows if row.keys]
        elif message.document_id:
            candidates.append(Finding(message, None))
            nearby[message.thread_ts] |= terms_in(message.body)
    candidates = [replace(each, exact_share=question.exact_share(terms_in(each.text))) for each in candidates]
    close = sorted((each for each in candidates if each.exact_share >= LEAST_EXACT_SHARE), key=lambda f: -f.exact_share)
    judged = [judge(each, question, nearby[each.message.thread_ts]) for each in close[:CLOSELY_READ]]
    ranked = sorted((each for each in judged if each.is_answer), key=lambda each: -each.score)
    if not ranked:
        return []
    best = ranked[0]
    beside = (each.message for each in ranked[1:] if goes_with(each, best, evidence))
    alike = [replace(best, neighbour=next(beside, None)), *(each for each in judged if is_rival(each, best))]
    alike = list({(each.message.section, each.body): each for each in reversed(alike)}.values())[::-1]
    # A word that none of them covers may be just what would tell them apart, as "interns" would.
    return alike if len(alike) == 1 or alike[0].share >= WHOLE_SHARE or alike[0].row else []


def judge(finding: Finding, question: Question, nearby: set[str]) -> Finding:
    row, credits = finding.row, question.credits(finding.text, () if finding.row else nearby)
    share, cell = question.share(credits), asked_cell(row, question) if row else None
    is_answer = share >= LEAST_SHARE and all(credit for word, credit in credits.items() if word.is_name)
    score = share + MEANING_WEIGHT * likeness(question.text, finding.text)
    score += KIND_WEIGHT * question.fit_of_kind(finding.body) + (
        KEY_WEIGHT * max(c.named for c in row.keys) if row else 0
    )
    if row and any(each.name for each in row.cells) and min(credits.values()) < UNCOVERED:
        # The word that nothing covers may name a column which the table lacks.
        is_answer = is_answer and bool(cell and (share_named(cell.name, question) or question.fit_of_kind(cell.value)))
    return replace(finding, share=share, score=score, cell=cell, is_answer=is_answer)


def goes_with(other: Finding, best: Finding, evidence: Evidence) -> bool:
    pair = best.message.pk, other.message.pk
    are_sentences = not (best.row or other.row or "\n" in best.body + other.body)
    return are_sentences and other.score > best.score - NEARLY_AS_GOOD and bool({pair, pair[::-1]} & evidence.adjacent)


def is_rival(other: Finding, best: Finding) -> bool:
    """Another row with the same keys, or much the same sentence under another heading or in another file."""
    if other is best or other.exact_share < best.exact_share - AS_GOOD:
        return False
    if best.row and other.row:
        return other.share >= best.share - AS_GOOD and best.row.keys == other.row.keys
    if best.share >= WHOLE_SHARE > other.share:  # as "staff" stands for "employees"
        return False
    a, b = ({term for term in terms_in(each.body) if term.isalpha()} for each in (best, other))
    is_apart = other.message.thread_ts != best.message.thread_ts
    return is_apart and not (best.row or other.row) and len(a & b) >= SAME_WORDS * len(a | b)
