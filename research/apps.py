from importlib import import_module

from django.apps import AppConfig


class ResearchConfig(AppConfig):
    name = "research"

    def ready(self) -> None:
        import_module("research.agents.defaults")  # connects new workspaces
        import_module("research.runs.store")  # connects erasure
        import_module("research.tasks")  # connects second opinions
