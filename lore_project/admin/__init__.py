"""The console screens that span apps. Importing a module registers its screens."""

from lore_project.admin import ask, first_steps, health, overview, settings, setup, sources

__all__ = ["ask", "first_steps", "health", "overview", "settings", "setup", "sources"]
