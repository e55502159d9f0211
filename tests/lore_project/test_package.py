"""Lore installed outside the checkout."""

import json
import shutil
import subprocess
import sys
from datetime import date

import pytest

from lore_project.demo.sample import write_export
from tests.helpers import ROOT, environment

pytestmark = pytest.mark.install
UV = ROOT / ".tools/bin/uv" if (ROOT / ".tools/bin/uv").exists() else shutil.which("uv")
SERVED = """
from django.test import Client
client = Client(headers={"Host": "localhost"})
print([client.get(path).status_code for path in ("/console/login/", "/static/console/console.js")])
"""


def test_a_wheel_and_a_git_url_each_give_a_lore_that_answers(home, tmp_path):
    def run(*command, cwd=tmp_path):
        done = subprocess.run(command, cwd=cwd, env=environment(home), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    install, lore = [UV, "pip", "install", "--python", tmp_path / "venv"], tmp_path / "venv/bin/lore"
    write_export(tmp_path / "Sprout.zip", date(2026, 6, 1))
    run(UV, "build", "--wheel", "--out-dir", tmp_path, cwd=ROOT)
    run(UV, "venv", "--python", sys.executable, "venv")
    run(*install, next(tmp_path.glob("*.whl")))
    run(lore, "importslack", "Sprout.zip")
    assert run(lore, "shell", "--no-imports", "-c", SERVED) == "[200, 200]\n"

    run(
        *install,
        "--reinstall-package",
        "lore-memory",
        f"git+{ROOT.as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=ROOT).strip()}",
    )
    assert json.loads(run(lore, "ask", "--json", "How much is the Pro plan?"))["headline"].startswith("$49")
