# Every target sets up .venv by itself. It needs only the Python in .python-version.
VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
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
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --python-version $(VERSION) --no-annotate \
		--custom-compile-command "make constraints" --output-file constraints.txt $(ARGS)

$(BIN)/uv:
	@$(PYTHON) -V 2>&1 | grep -qF ' $(VERSION).' || \
		{ echo "edgeleaf needs Python $(VERSION). Name it: make $(MAKECMDGOALS) PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

.venv/has-edgeleaf: pyproject.toml constraints.txt | $(BIN)/uv
	@echo "Installing edgeleaf into .venv. The first time, this downloads TensorFlow and the engines."
	$(INSTALL) .
	@touch $@

.venv/has-%: .venv/has-edgeleaf
	$(INSTALL) ".[$*]"
	@touch $@
