import subprocess
import sys
from pathlib import Path

import pytest

from integrations.llm.wire import ModelFailed
from tests.api.helpers import Rest, key_for

ROLES = ["reviewer", "auditor", "superuser"]
CONFIG = """
[parameters]
"path.id" = {{ dictionary = "ids", probability = 0.6 }}
[dictionaries.ids]
values = {ids}
"""


def unreachable(endpoint, timeout):
    raise ModelFailed("cannot be reached")


@pytest.mark.install
def test_schemathesis_finds_no_500(site, cast, prices, settings, tmp_path, monkeypatch):
    # No random command is run, and no random address is called.
    monkeypatch.setattr("integrations.mcp.transports.Connection.open", None)
    monkeypatch.setattr("integrations.llm.transport.provider_for", unreachable)
    settings.LORE_REQUESTS_PER_MINUTE = 10**6
    cast.workspace.people.filter(pk=cast.member.pk).update(roles=ROLES)
    rest, rule = Rest(cast.member), {"title": "Deploys", "body": "Never deploy on Fridays."}
    ids = [rest.ok("POST /entries", rule | {"status": status})["id"] for status in ("active", "pending_review")]
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(ids=ids + [str(fact.pk) for fact in prices]))
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site}/api/v1/openapi.json"]
    command += ["--header", f"Authorization: Bearer {key_for(cast.member)}", "--seed", "1", "--max-examples", "10"]
    command += ["--checks", "not_a_server_error,response_schema_conformance", "--phases", "fuzzing"]
    command += ["--request-timeout", "120", "--suppress-health-check", "all"]
    command += ["--exclude-path", "/api/v1/changes/stream"]  # it never ends
    # These two can take the key's own rights away, and nothing after them would be tried. So each goes alone.
    roles, policy = "/api/v1/settings/people/{id}/roles", "/api/v1/settings"
    rounds = [
        ["--exclude-path", roles, "--exclude-path", policy],
        ["--include-path", roles],
        ["--include-path", policy],
    ]
    for paths in rounds:
        cast.workspace.people.filter(pk=cast.member.pk).update(roles=ROLES)
        done = subprocess.run(command + paths, cwd=tmp_path, capture_output=True, text=True, timeout=900)
        print(done.stdout[-12000:], done.stderr)
        assert done.returncode == 0
        assert "--include-path" in paths or "401 Unauthorized" not in done.stdout
