"""Memory's console screens. Importing a module registers its screens."""

from memory.admin import (
    audit,
    conflicts,
    conversation,
    directory,
    documents,
    explorer,
    fact,
    guidance,
    jobs,
    search,
    undo,
)

__all__ = [
    "audit",
    "conflicts",
    "conversation",
    "directory",
    "documents",
    "explorer",
    "fact",
    "guidance",
    "jobs",
    "search",
    "undo",
]
