"""A fact as JSON, for commands and REST. MCP tools give the shorter `Item` of `memory.api.lookups`."""

from typing import Any

from memory.citations.sources import sources_of, statement_source
from memory.timeline.selectors import FactView


def fact_json(view: FactView) -> dict[str, Any]:
    fact = view.fact
    step = view.step
    sources = sources_of(view.step.facts)
    return {
        "id": str(fact.pk),
        "kind": fact.kind,
        "text": view.sentence,
        "quote": fact.quote or None,
        "reason": fact.reason or None,
        "subject": fact.subject,
        "value": fact.value,
        "value_type": fact.value_type or None,
        "status": view.status,
        "sources": list(dict.fromkeys(each["message"] for each in sources if "message" in each)),
        "context": [each.ref for each in (fact.context.all() if fact.reading_id else []) if not each.document_id],
        "documents": [{key: each[key] for key in ("document", "page")} for each in sources if "document" in each],
        "links": list(dict.fromkeys(url for each in step.facts for url in each.links)),
        "author": fact.author.byline if fact.author else None,
        "owner": fact.owner.name if fact.owner else None,
        "channel": fact.channel.name if fact.channel else None,
        "at": fact.said_at.isoformat(),
        "due": fact.due_on.isoformat() if fact.due_on else None,
        "holds_from": step.starts_on.isoformat() if step.starts_on else None,
        "holds_until": step.ends_on.isoformat() if step.ends_on else None,
        "done": step.is_done,
        "strength": round(view.strength.value, 3),
        "superseded_by": str(step.successor.first.pk) if step.successor else None,
        "permalink": statement_source(fact)["permalink"],
    }
