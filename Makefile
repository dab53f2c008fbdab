# Everything is set up inside this folder. It needs only make, and uv or a python3 to install uv.
# uv finds a Python that pyproject.toml allows, or downloads one. PYTHON names one instead.
ALLOWED := $(shell sed -n 's/^requires-python = "\(.*\)"/\1/p' pyproject.toml)
# The tests need onnxruntime, whose wheels for Intel Macs end at 3.13.
WANTED := $(ALLOWED)$(shell [ "$$(uname -sm)" != "Darwin x86_64" ] || echo ',<3.14')
ADVICE := Memex needs Python $(ALLOWED). Install one, or name it with PYTHON=/path/to/python.
VENV ?= .venv
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
READY := $(VENV)/.ready

.PHONY: run test lint bench bench-prose bench-recall constraints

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

bench-prose: $(READY)-dev
	$(UV) pip install -q --python $(VENV) --group bench
	$(VENV)/bin/python -m bench.prose $(ARGS)

bench-recall: $(READY)-dev
	$(VENV)/bin/python -m bench.recall $(ARGS)

# Pins the newest versions that fit. Run the tests before committing the result.
constraints: | $(UV)
	$(UV) pip compile -q pyproject.toml --all-extras --group dev --universal \
		--python-version $(firstword $(shell .ci/pythons)) --no-header --no-annotate -o constraints.txt

$(READY): pyproject.toml constraints.txt | $(VENV)/bin/python
	@# uv ignores an upper bound, and would start compiling.
	@version=$$($(VENV)/bin/python -c 'import sys; print("%d.%d" % sys.version_info[:2])'); \
		.ci/pythons | grep -qxF "$$version" || \
		{ echo "$(VENV) has Python $$version: remove that folder. $(ADVICE)" >&2; exit 1; }
	@# Earlier releases needed apsw. It shares its folder with its successor, so both have to go.
	@! $(UV) pip show -q --python $(VENV) apsw >/dev/null 2>&1 || \
		$(UV) pip uninstall -q --python $(VENV) apsw apsw-sqlite3mc
	$(UV) pip install -q --python $(VENV) -c constraints.txt -e .
	@touch $@

$(READY)-dev: $(READY)
	$(UV) pip install -q --python $(VENV) -c constraints.txt -e '.[semantic]' --group dev
	@touch $@

$(VENV)/bin/python: | $(UV)
	@$(UV) venv -q --python '$(or $(PYTHON),$(WANTED))' $(VENV) || { echo "$(ADVICE)" >&2; exit 1; }

.tools/bin/uv:
	@'$(or $(PYTHON),python3)' -m venv .tools && .tools/bin/python -m pip install -q uv || \
		{ rm -rf .tools/bin; echo "Could not install uv. $(ADVICE)" >&2; exit 1; }
