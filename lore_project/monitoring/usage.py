from integrations.llm.limits import spent_today
from memory.access import Actor
from memory.models import Role
from research.runs.limits import questions_today


def usage_of(actor: Actor) -> dict[str, float]:
    """The last 24 hours' use of each limit in the plan. They are totals, so private questions are among them."""
    actor.require_role(Role.OPERATOR)
    tokens, dollars = spent_today(actor.workspace)
    questions = questions_today(actor.workspace).count()
    return {"questions_per_day": questions, "tokens_per_day": tokens, "dollars_per_day": float(dollars)}
