from collections.abc import Iterator
from importlib import import_module
from typing import Any

from django.apps import AppConfig, apps
from django.utils.module_loading import module_has_submodule

APPS = ("lore_project", "memory", "integrations", "approvals", "research", "harness", "slackbot")


class LoreProjectConfig(AppConfig):
    name = "lore_project"

    def ready(self) -> None:
        import_module("lore_project.celery")  # makes Lore's the default Celery app, which `memory.work.jobs` wakes
        import_module("lore_project.console.live_updates")  # connects its receivers


def declared(module: str, name: str) -> Iterator[Any]:
    """What each of Lore's apps calls `name` in its `module`, where it has one."""
    for app in APPS:
        if module_has_submodule(apps.get_app_config(app).module, module):
            found = getattr(import_module(f"{app}.{module}"), name, None)
            if found is not None:
                yield found
