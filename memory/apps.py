from importlib import import_module

from django.apps import AppConfig


class MemoryConfig(AppConfig):
    name = "memory"

    def ready(self) -> None:
        import_module("memory.sql.statements")
        import_module("memory.documents.erasure")
        import_module("memory.guidance.receivers")
