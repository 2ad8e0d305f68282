PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
# DVC runs each stage with the first `python` on the path.
export PATH := $(BIN):$(PATH)

.PHONY: run ablations install test lint

run: install
	"$(BIN)/dvc" repro

ablations: install
	"$(BIN)/taps3d" ablate

install: .venv/installed

test: install
	"$(BIN)/pytest"

lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	"$(BIN)/pip" install --constraint constraints.txt --editable ".[dev]"
	touch $@
