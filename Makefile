# `uv --version` rather than `command -v`: a version manager's shim can exist and still not run.
UV := $(shell uv --version >/dev/null 2>&1 && echo uv || echo .tools/bin/uv)

# With this set, every process that a test starts would compile Django and the rest afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-browser test-install test-llama lint models

install: $(filter .tools/%,$(UV))
	@$(UV) sync --locked --quiet

# Made outside the checkout's reach of .python-version, which may name a Python that is not installed yet.
.tools/bin/uv:
	@echo "Fetching uv..."
	@cd / && python3 "$(CURDIR)/deploy/fetch_uv.py" "$(CURDIR)/.tools/bin"

demo: install
	@exec .venv/bin/lore demo

test: install
	.venv/bin/pytest --numprocesses auto --maxprocesses 4

test-browser: install
	.venv/bin/pytest -m browser

test-install: install
	.venv/bin/pytest -m install --numprocesses auto --maxprocesses 4 --dist loadfile

# Optional: it fetches llama.cpp and a tiny model, about 700 MB in all.
test-llama: install
	$(UV) run --locked --with gguf python -m pytest -m llama -s tests/integrations/test_llama.py

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	LORE_HOME=.tools/home .venv/bin/mypy
	.venv/bin/lint-imports

# DATA holds the exports of the archives in memory/training/labels, and the sets of search questions under evals/.
DATA ?= ../shared
models: install
	UV=$(UV) memory/training/rebuild $(DATA)
