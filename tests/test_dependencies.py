import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
APPS = PROJECT["tool"]["importlinter"]["root_packages"]
# Settings name the first two, and `zoneinfo` finds the last.
USED_WITHOUT_AN_IMPORT = {"channels-redis", "servestatic", "tzdata"}


def package_name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")[0]


def test_the_dependencies_are_exactly_the_packages_that_the_wheel_imports():
    files = [path for app in APPS for path in (ROOT / app).rglob("*.py")]
    shipped = [path for path in files if "training" not in path.relative_to(ROOT).parts]
    modules = {module for path in shipped for module in imported_by(path)} - sys.stdlib_module_names - set(APPS)
    installed = packages_distributions()
    providers = {module: set(map(package_name, installed.get(module, []))) for module in modules}
    declared = set(map(package_name, PROJECT["project"]["dependencies"]))

    assert [module for module in modules if not providers[module] & declared] == []
    assert declared.difference(*providers.values()) == USED_WITHOUT_AN_IMPORT
