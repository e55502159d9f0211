import re
import subprocess
import sys
from importlib import import_module

import pytest

from lore_project.cli import main
from lore_project.config import Core, Section, load
from memory.errors import InvalidInput
from tests.helpers import ROOT, environment, lore


def test_the_example_names_every_setting_and_no_other():
    import_module("lore_project.management.commands.runmcp")  # it declares one of its own
    declared = {f"LORE_{name.upper()}" for section in Section.__subclasses__() for name in section.model_fields}
    assert set(re.findall(r"^#?(LORE_\w+)=", (ROOT / ".env.example").read_text(), re.MULTILINE)) == declared


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LORE_DATABASE_URL", "mysql://lore:hunter2@localhost/lore"),
        ("LORE_DATABASE_URL", "postgres://lore:hunter2@localhost:port/lore"),
        ("LORE_REDIS_URL", "localhost:6379"),
        ("LORE_PUBLIC_URL", "lore.example.com"),
        ("LORE_PUBLIC_URL", "https://example.com/lore"),
        ("LORE_SECRET_KEY", "hunter2"),
        ("LORE_RETENTION_DAYS", "-1"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not_repeated(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InvalidInput, match=name) as refusal:
        load(Core)
    assert "hunter2" not in str(refusal.value)


def test_a_bad_setting_in_the_env_file_stops_the_start_with_one_line(home):
    (home / "settings").write_text("LORE_HALF_LIFE_DAYS=soon\n")
    done = lore(home, "facts", check=False, LORE_ENV_FILE=str(home / "settings"))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert done.stderr.startswith("lore: LORE_HALF_LIFE_DAYS")


def test_the_log_level_is_read_in_either_case(monkeypatch):
    monkeypatch.setenv("LORE_LOG_LEVEL", "info")
    assert load(Core).log_level == "INFO"


TLS_OF_THE_BROKER = """
from kombu.transport.redis import Channel
from lore_project.celery import app

Channel.client = type("Silent", (), {"ping": lambda self: True})()  # so that nothing is dialled
made = app.connection_for_write().channel().pool.make_connection()
print(made.cert_reqs.name, made.check_hostname)
"""


@pytest.mark.parametrize("query", ["", "?ssl_ca_certs=ca.pem"])
def test_celery_checks_the_certificate_of_a_tls_broker(home, query):
    env = environment(home, LORE_REDIS_URL=f"rediss://127.0.0.1:1/0{query}")
    done = subprocess.run([sys.executable, "-c", TLS_OF_THE_BROKER], env=env, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.split() == ["CERT_REQUIRED", "True"], done.stderr


@pytest.mark.parametrize(("system", "machine"), [("Windows", "AMD64"), ("Darwin", "x86_64"), ("Linux", "armv7l")])
def test_a_platform_that_cannot_work_is_refused_in_one_line(monkeypatch, system, machine):
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr("platform.machine", lambda: machine)
    with pytest.raises(SystemExit, match=f"^lore: Lore does not run on {system} {machine}. Use Linux[^\\n]*$"):
        main()
