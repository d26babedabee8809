PYTHON ?= python3
BIN := .venv/bin

.PHONY: site test bench clean

site: .venv/.site
	$(BIN)/samplebook build

test: .venv/.test
	.ci/install-tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/pytest

bench: .venv/.bench
	$(BIN)/python benchmarks/speed.py

clean:
	rm -rf _site .quarto

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "samplebook needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.site: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.test .venv/.bench: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
