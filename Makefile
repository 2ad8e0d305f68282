PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
# DVC runs each stage with the first `python` on the path.
export PATH := $(BIN):$(PATH)

.PHONY: run ship ablations install test lint bench gpu

run: install
	"$(BIN)/dvc" repro

ship: run
	tar -C data/model --owner=0 --group=0 -cf - model.safetensors model.json | xz --lzma2=preset=9e,lp=1,lc=3,pb=1 \
		> taps3d_core/shipped/model.tar.xz

ablations: install
	"$(BIN)/taps3d" ablate

install: .venv/installed

test: install
	"$(BIN)/pytest"

lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

bench: run .venv/peers
	TAPS3D_DEVICE=cpu "$(BIN)/python" -m benchmarks

gpu: .venv/peers
	"$(BIN)/python" -c "import sys, torch; torch.cuda.is_available() or sys.exit('error: torch finds no GPU')"
	"$(BIN)/python" -m benchmarks gpu
	scratch=$$(mktemp -d) && "$(BIN)/taps3d" init "$$scratch" --preset tiny && cd "$$scratch" && "$(BIN)/dvc" repro \
		&& cat reports/timings.json && rm -r "$$scratch"
	"$(BIN)/pytest" -k cuda

.venv/peers: .venv/installed
	"$(BIN)/pip" install --constraint constraints.txt --editable ".[bench]"
	touch $@

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	"$(BIN)/pip" install --constraint constraints.txt --editable ".[dev]"
	touch $@
