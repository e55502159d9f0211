"""Gather every app's checks. A check that fails is itself a finding."""

from collections.abc import Iterator

from django.db import Error as DatabaseError

from lore_project.apps import declared
from lore_project.cli import describe
from memory.errors import LoreError
from memory.monitoring.checks import Finding
from memory.work.jobs import describe_failure


def findings(*, may_spend: bool = False) -> Iterator[Finding]:
    """Paid checks cost tokens, so opening a page does not run them. They go first: others read their record."""
    for checks in [*(declared("health", "PAID_CHECKS") if may_spend else ()), *declared("health", "CHECKS")]:
        for check in checks:
            try:
                yield from check()
            except Exception as error:
                is_expected = isinstance(error, LoreError | DatabaseError | OSError)
                cause = describe(error) if is_expected else describe_failure(error)
                yield Finding("error", check.__name__.removeprefix("check_").replace("_", " "), cause)
