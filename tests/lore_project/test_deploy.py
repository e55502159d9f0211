"""What can be checked of `deploy/` with no Docker engine and no running systemd."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, lore

DEPLOY = ROOT / "deploy"


def test_its_settings_pass_djangos_deployment_check(home):
    file = str(DEPLOY / "lore.env.example")
    key = "0123456789abcdef" * 4
    lore(home, "check", "--deploy", "--fail-level", "WARNING", LORE_ENV_FILE=file, LORE_SECRET_KEY=key)


def test_it_names_only_settings_that_exist():
    text = "".join(path.read_text() for path in DEPLOY.rglob("*") if path.is_file() and path.suffix != ".pyc")
    assert set(re.findall(r"\bLORE_\w+", text)) <= set(re.findall(r"LORE_\w+", (ROOT / ".env.example").read_text()))


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_the_units_are_sound(tmp_path):
    for unit in (DEPLOY / "systemd").iterdir():
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/lore/bin", str(Path(sys.executable).parent)))
    done = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True)
    assert (done.returncode, [line for line in done.stderr.splitlines() if "lore" in line]) == (0, [])
