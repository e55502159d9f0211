from collections import Counter
from dataclasses import dataclass, field

MAX_PROBLEMS_SHOWN = 20


@dataclass
class Summary:
    workspace: str = ""
    channels: int = 0
    private_channels: int = 0
    people: int = 0
    messages: int = 0
    facts: int | None = None
    tokens: int | None = None
    dollars: float | None = None
    """In a dry run: what reading it with the language model would take."""
    outcomes: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    closed: list[str] = field(default_factory=list)
    hidden: int = 0
    unhidden: int = 0
    deactivated: int = 0
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def lines(self, *, has_flags: bool = True) -> list[str]:
        """`has_flags` is false where the reader is not on the command line."""
        outcomes = ", ".join(f"{count:,} {name}" for name, count in self.outcomes.items() if count)
        lines = [
            f"  channels  {self.channels:,} ({self.private_channels:,} private)",
            f"  people    {self.people:,}",
            f"  messages  {self.messages:,}" + (f" ({outcomes})" if outcomes else ""),
            *([] if self.facts is None else [f"  facts     {self.facts:,} in the workspace"]),
            *(f"  skipped   {reason}: {count:,}" for reason, count in self.skipped.most_common()),
            *(f"  skipped   {problem}" for problem in self.problems[:MAX_PROBLEMS_SHOWN]),
        ]
        if hidden := self.problems[MAX_PROBLEMS_SHOWN:]:
            lines.append(f"  skipped   {len(hidden):,} more like these{'; --json lists them all' * has_flags}")
        return lines + self.gaps(has_flags) + self.notices

    def gaps(self, has_flags: bool) -> list[str]:
        lines = [f"  closed    #{name}, to its last known members: a later export lacks it" for name in self.closed]
        if self.hidden:
            lines.append(f"  hidden    messages that a later export of their channel and period lacks: {self.hidden:,}")
        if self.deactivated:
            lines.append(f"  removed   people whom the export no longer lists: {self.deactivated:,}")
        if lines:
            how = "with --partial" if has_flags else "as partial"
            lines.append(f"Nothing was erased. If the later export leaves things out, import it again {how}.")
        return lines + ([f"Messages that were hidden and answer again: {self.unhidden:,}"] if self.unhidden else [])
