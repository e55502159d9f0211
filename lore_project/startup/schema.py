"""The database's schema: which migrations it has, and applying the others."""

from collections.abc import Collection
from pathlib import Path

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

Name = tuple[str, str]
"""A migration's app label and file name."""


def migration_files() -> dict[Name, Path]:
    """Listing them takes far less time than Django's loading of them."""
    return {
        (app.label, path.stem): path
        for app in apps.get_app_configs()
        for path in sorted(Path(app.path, "migrations").glob("[!_~.]*.py"))
    }


def applied_migrations() -> set[Name]:
    return set(MigrationRecorder(connection).applied_migrations())


def unknown_migrations(names: Collection[Name]) -> list[str]:
    """Those that only a newer Lore can have applied."""
    if not (unlisted := set(names) - migration_files().keys()):
        return []
    replaced = {name for each in MigrationLoader(None).disk_migrations.values() for name in each.replaces}
    return sorted(f"{app}.{name}" for app, name in unlisted - replaced)


@transaction.atomic
def apply_migrations(only: Collection[Name] | None = None) -> None:
    """All or none. Django's own command records some after their commit, and a kill in between would strand them."""
    # Postgres will not alter a table whose deferred checks are still waiting.
    executor = MigrationExecutor(connection, lambda *step: connection.check_constraints())
    executor.loader.check_consistent_history(connection)
    pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [step for step in pending if only is None or (step[0].app_label, step[0].name) in only]
    state = executor.migrate([], plan=plan)
    if only is None:
        state.clear_delayed_apps_cache()
        emit_post_migrate_signal(0, False, connection.alias, apps=state.apps, plan=plan)
