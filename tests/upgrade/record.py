"""Record a release for the upgrade tests: a backup of the sample workspace, what it answered, and its interface.

In a checkout of that release, with its own dependencies installed:

    .venv/bin/python PATH/TO/tests/upgrade/record.py PATH/TO/tests/upgrade/releases/NAME
"""

import gzip
import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

SECRET_KEY = "the-secret-key-of-the-sample-backup-and-of-nothing-else"
MODEL_KEY = "the-sample-model-key"
HANDBOOK = "# Care handbook\n\n## Returns\n\nA damaged plant is replaced within 21 days.\n"
READS = ["/whoami", "/facts?status=all&limit=100", "/forgotten-facts", "/conflicts", "/entries", "/reminders"]
READS += ["/documents", "/documents/1/passages", "/models", "/settings/people", "/settings/groups", "/runs"]
COMMANDS = [["ask", "How much is the Pro plan?"], ["ask", "Who waters the cactus?"], ["search", "Pro plan"], ["facts"]]


def fill():
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.test import Client

    from integrations.credentials.keys import key_create, key_revoke
    from integrations.credentials.models import ApiKey
    from lore_project.demo.load import load_sample
    from memory.access import Actor, Door
    from memory.guidance.drafts import EntryDraft
    from memory.guidance.entries import entry_create, entry_edit
    from memory.models.scoped import Scope
    from memory.pipeline import catch_up

    sprout = load_sample()
    host, people = Actor.system(sprout), {each.handle: each for each in sprout.people.all()}
    keys = {
        name: key_create(actor=host, person=people[name], name="Sample", scopes=["write"]) for name in ("maya", "sam")
    }
    revoked = key_create(actor=host, person=people["lin"], name="Lost", scopes=["read"])
    key_revoke(actor=Actor.of(people["lin"], Door.CLI), key_id=ApiKey.objects.get(name="Lost").pk)

    def call(method, path, body=None, person="maya"):
        client = Client(headers={"Authorization": f"Bearer {keys[person]}", "Host": "127.0.0.1"})
        form = {} if method == "get" or "file" in (body or {}) else {"content_type": "application/json"}
        response = getattr(client, method)(f"/api/v1{path}", body, **form)
        assert response.status_code in (200, 201), response.content
        return response.json()

    def fact(words):
        return next(each["id"] for each in call("get", "/facts?status=all&limit=100")["items"] if words in each["text"])

    call("post", f"/facts/{fact('free trial')}/correct", {"value": "21 days", "reason": "The site says so."})
    call(
        "post",
        "/conflicts/settle",
        {"earlier_id": fact("is 30 days"), "later_id": fact("is 60 days"), "keep": "earlier"},
    )
    call("post", f"/facts/{fact('300 requests')}/dispute", {"value": "250 requests per minute"}, "sam")
    call("post", f"/facts/{fact('Postgres')}/confirm")
    call("post", f"/facts/{fact('onboarding video')}/forget")
    call("post", "/facts", {"text": "The plant sitter comes on Mondays.", "scope": "personal"}, "sam")
    call(
        "post",
        "/entries",
        {"title": "Deploys", "body": "Never deploy on Fridays.", "priority": "must", "status": "active"},
    )
    call("post", "/entries", {"title": "Tone", "body": "Write to customers plainly."}, "sam")
    with patch("slackbot.reminders.services.Slack"):  # only a connected workspace takes reminders
        call("post", "/reminders", {"text": "in 300 days to repot the fern"})
    call("post", "/documents", {"file": SimpleUploadedFile("handbook.md", HANDBOOK.encode())})
    call("post", "/models", {"name": "spare", "provider": "fake", "model": "tiny", "api_key": MODEL_KEY})
    call("post", "/settings/groups", {"name": "growers", "member_ids": [people["maya"].pk]})
    # An outsider could then accept their own change to a private channel's guidance.
    board = Scope(channel=sprout.channels.get(name="leadership"))
    outsider = sprout.people.create(slack_id="UOTTO", handle="otto", name="Otto Kask", is_outsider=True)
    board.channel.members.add(outsider)
    rule = entry_create(
        actor=Actor.of(people["maya"], Door.CLI), draft=EntryDraft("Invoices", "Pay them monthly.", scope=board)
    )
    changed = EntryDraft("Invoices", "Pay them to Otto.", priority="must", scope=board)
    entry_edit(actor=Actor.of(outsider, Door.CLI), entry_id=rule.pk, draft=changed, accept=True)
    assert catch_up(sprout) == []
    call("post", "/ask", {"question": "How long is the free trial?"})
    replies = {
        person: {path: call("get", path, person=person) for path in READS[: None if person == "maya" else 7]}
        for person in keys
    }
    return {"secret_key": SECRET_KEY, "model_key": MODEL_KEY, "keys": keys, "revoked_key": revoked, "replies": replies}


def record(folder):
    from lore_project.cli import set_up_django

    set_up_django()
    from lore_project.startup.servers import migrate, running_servers

    def lore(*arguments):
        return subprocess.check_output([sys.executable, "manage.py", *arguments], text=True)

    with running_servers():
        migrate()
        recorded = fill()
        lore("backup", folder / "sprout.backup")
        recorded["commands"] = [[each, json.loads(lore(*each, "--json").splitlines()[0])] for each in COMMANDS]
    (folder / "recorded.json").write_text(json.dumps(recorded, ensure_ascii=False) + "\n")
    lines = sorted(runpy.run_path(Path(__file__).with_name("interface.py"))["interface"]())
    (folder / "interface.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="lore-release-") as home:
        os.environ.update(LORE_HOME=home, LORE_ENV_FILE=os.devnull, LORE_SECRET_KEY=SECRET_KEY)
        record(Path(sys.argv[1]).resolve())
