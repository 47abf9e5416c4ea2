# Every target makes .venv first, from the pinned requirements. Python 3.11 or later is all that must be there, and
# for `check` also Node.js 18 or later, which runs the tools that check the desk's page.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo desk test check install install-meaning pins

demo: install  ## The whole loop on bundled stories
	$(BIN)/wirecoder demo

desk: install  ## The demo with a live feed, to try the editors' desk
	$(BIN)/wirecoder demo --desk

test: .venv/dev-installed $(if $(shell command -v npm),node_modules/installed)  ## All tests; those that need a missing program skip and say which
	$(BIN)/pytest --numprocesses 2 --dist loadfile

check: .venv/dev-installed node_modules/installed  ## Format, lint, types and layers
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc

install: .venv/installed

install-meaning: install  ## With the extra for --meaning
	$(BIN)/pip install --quiet --require-hashes --requirement requirements/meaning.txt

pins:  ## Pin again after a change to the dependencies in pyproject.toml. Needs uv.
	uv export --quiet --no-header --no-emit-project --no-default-groups --output-file requirements/run.txt
	uv export --quiet --no-header --no-emit-project --no-default-groups --extra meaning --output-file requirements/meaning.txt
	uv export --quiet --no-header --no-emit-project --no-default-groups --group dev --extra meaning --output-file requirements/dev.txt

.venv/installed: requirements/run.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes --requirement requirements/run.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

node_modules/installed: package-lock.json
	npm ci --silent --ignore-scripts
	touch $@

.venv/dev-installed: .venv/installed requirements/dev.txt
	$(BIN)/pip install --quiet --require-hashes --requirement requirements/dev.txt
	touch $@
