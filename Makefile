# Everything is set up inside this folder. It needs only Python 3.11 or newer, and make.
PYTHON ?= python3
VENV ?= .venv
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
READY := $(VENV)/.ready

.PHONY: run test lint bench bench-recall constraints

run: $(READY)
	@exec $(VENV)/bin/memex run

test: $(READY)-dev
	$(VENV)/bin/pytest -q -n auto --dist loadfile $(ARGS)

lint: $(READY)-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

bench: $(READY)-dev
	$(VENV)/bin/python -m bench.speed $(ARGS)

bench-recall: $(READY)-dev
	$(VENV)/bin/python -m bench.recall $(ARGS)

# Pins the newest versions that fit. Run the tests before committing the result.
constraints: | $(UV)
	$(UV) pip compile -q pyproject.toml --all-extras --group dev --universal \
		--python-version 3.11 --no-header --no-annotate -o constraints.txt

$(READY): pyproject.toml constraints.txt | $(VENV)/bin/python
	$(UV) pip install -q --python $(VENV) -c constraints.txt -e .
	@touch $@

$(READY)-dev: $(READY)
	$(UV) pip install -q --python $(VENV) -c constraints.txt -e '.[semantic]' --group dev
	@touch $@

$(VENV)/bin/python: | $(UV)
	$(UV) venv -q --python $(PYTHON) $(VENV)

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install -q uv
