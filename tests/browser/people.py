"""Run inside the served Lore, to give the browser tests their people and a few certain facts."""

import json

from integrations.credentials.keys import key_create
from lore_project.demo.load import load_sample
from memory.access import Actor, Door
from memory.auth.signin import sign_in_link
from memory.facts.remember import fact_dispute, fact_remember
from memory.guidance.entries import EntryDraft, entry_create
from memory.ingest.directory import workspace_create
from memory.ingest.messages import IncomingMessage, messages_store
from memory.workspaces.lookups import person_find
from memory.workspaces.people import person_set_roles

MARKUP = "The mascot is <img src=x onerror=alert(1)><script>alert(2)</script> now."


def prepare():
    sprout = load_sample()
    for handle, role in {"priya": "reviewer", "lin": "auditor", "tomas": "operator"}.items():
        person_set_roles(actor=Actor.system(sprout), person_id=person_find(sprout, handle).pk, roles=[role])
    sam, jonas = (Actor.of(person_find(sprout, handle), Door.CLI) for handle in ("sam", "jonas"))
    messages_store(
        channel=sprout.channels.get(name="general"), messages=[IncomingMessage("1700000000.000100", MARKUP, "USAM")]
    )
    fact_remember(actor=sam, text="The office opens at 9am.")
    fact_dispute(actor=jonas, fact_id=fact_remember(actor=sam, text=MARKUP).fact.pk, value=f"No: {MARKUP}")
    maya = Actor.of(person_find(sprout, "maya"), Door.CLI)
    entry_create(
        actor=maya, draft=EntryDraft("Quiet hours", "Page nobody between midnight and six.", tags=["operations"])
    )
    key_create(actor=maya, person=maya.person, name="Laptop", scopes=["read", "propose"], days=30)
    empty = workspace_create(name="Newco")
    owner = empty.people.create(slack_id="UOLGA", handle="olga", name="Olga Berg", roles=["superuser"])
    people = [*sprout.people.all(), owner]
    print(json.dumps({each.handle: sign_in_link(actor=Actor.system(each.workspace), person=each) for each in people}))
