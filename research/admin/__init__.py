"""The console's screens for runs, the glossary, models and agents. Importing a module registers its screens."""

from research.admin import agents, corrections, decisions, glossary, models, routing, runs

__all__ = ["agents", "corrections", "decisions", "glossary", "models", "routing", "runs"]
