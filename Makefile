# Every target sets up .venv by itself. It needs only Python 3.11 to 3.13.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraints constraints.txt --editable
# uv installs no bytecode. Unless Python may write it, every import of TensorFlow compiles it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint peers constraints

demo: .venv/has-edgeleaf
	$(BIN)/edgeleaf export --model mdcn --int8

test: .venv/has-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m "not slow" $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

peers: .venv/has-peers
	$(BIN)/python -m benchmarks.peers $(ARGS)

# Keeps the versions already pinned, unless ARGS=--upgrade.
constraints: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --python-version 3.11 --no-annotate \
		--custom-compile-command "make constraints" --output-file constraints.txt $(ARGS)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' || \
		{ echo "edgeleaf needs Python 3.11 to 3.13. Name one: make $(MAKECMDGOALS) PYTHON=python3.11"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

.venv/has-edgeleaf: pyproject.toml constraints.txt | $(BIN)/uv
	@echo "Installing edgeleaf into .venv. The first time, this downloads TensorFlow and the engines."
	$(INSTALL) .
	@touch $@

.venv/has-%: .venv/has-edgeleaf
	$(INSTALL) ".[$*]"
	@touch $@
