PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup run test codex-test programs-test lint docs lock wheel wheel-test binary binary-test image image-test

setup: .venv/.ready  ## build .venv/, which holds bin/commonplace

.venv/.ready: requirements.lock pyproject.toml packaging/make_venv.py packaging/llama-lean.cmake setup.py $(wildcard native/*.[ch] native/index/*.c)
	@command -v $(PYTHON) >/dev/null || { echo "Missing: Python 3.11 or newer. Install it, or run: make PYTHON=/path/to/python"; exit 1; }
	@$(PYTHON) packaging/make_venv.py
	@touch $@

run: setup  ## serve; pass flags as ARGS="--port 8000"
	@$(BIN)/commonplace serve $(ARGS)

test: setup  ## run the tests on the real models
	$(BIN)/commonplace models pull
	@$(BIN)/python -m compileall -q appliance bench  # the tests start hundreds of processes
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

codex-test: setup  ## run the real Codex against a stand-in model; npm fetches the pinned version
	$(BIN)/commonplace models pull
	$(BIN)/pytest -m codex tests/programs $(ARGS)

programs-test: setup  ## the same for Codex, Gemini CLI, opencode and OpenClaw; needs Node.js 24.16 or later
	$(BIN)/commonplace models pull
	$(BIN)/pytest -m 'codex or programs' tests/programs $(ARGS)

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: setup  ## rewrite docs/reference.md from the code
	$(BIN)/python packaging/reference.py > docs/reference.md

lock:  ## rewrite requirements.lock from pyproject.toml; needs uv
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --generate-hashes \
		--no-header --no-annotate --quiet --output-file requirements.lock

# What ships is built in build/venv, whose llama.cpp and hnswlib run on any x86-64-v2 CPU.
build/venv/.ready: requirements.lock packaging/make_venv.py $(wildcard packaging/*.cmake)
	@$(PYTHON) packaging/make_venv.py --portable build/venv
	@touch $@

SOURCES := $(shell find appliance native models -type f -not -name '*.pyc' -not -name '*.so') pyproject.toml setup.py

wheel: setup  ## build dist/*.whl
	rm -rf build/lib.* dist/*.whl
	$(BIN)/pip wheel --quiet --no-deps --no-build-isolation --wheel-dir dist .

wheel-test: wheel  ## install the wheel, and the last commit by git+file://, and use each
	$(BIN)/commonplace models pull
	$(BIN)/pytest -m wheel tests/packaging $(ARGS)

binary: dist/commonplace  ## build one file that needs no Python

dist/commonplace: build/venv/.ready $(SOURCES) $(wildcard packaging/binary/*.*)
	rm -rf build/lib.*
	build/venv/bin/pip install --quiet --no-deps --no-build-isolation --force-reinstall .
	build/venv/bin/python -I -m PyInstaller --noconfirm --log-level WARN packaging/binary/commonplace.spec

binary-test: setup binary  ## use the binary in a bare Debian root, also on an emulated Nehalem; needs root
	dist/commonplace models pull
	$(BIN)/pytest -m binary tests/packaging $(ARGS)

image: dist/commonplace.img.zst  ## build the disk image; needs root. NIGHT_MODEL=granite-3.3-2b-instruct includes it

dist/commonplace.img.zst: dist/commonplace.img
	zstd --quiet --force -T0 $< -o $@

# The mark's name holds the choice, so that another choice builds the image again.
build/night-model.$(NIGHT_MODEL).chosen:
	@mkdir -p build && rm -f build/night-model.*.chosen && touch $@

dist/commonplace.img: dist/commonplace build/night-model.$(NIGHT_MODEL).chosen $(shell find packaging/image -type f)
	packaging/image/build.sh $< $@ $(NIGHT_MODEL)

image-test: setup dist/commonplace.img  ## boot the image in QEMU and use it
	$(BIN)/pytest -m image tests/packaging -v $(ARGS)
