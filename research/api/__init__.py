"""REST routes for questions, runs, agents and the decision log."""

from research.api import agents, decisions, questions

ROUTERS = [questions.router, agents.router, decisions.router]
