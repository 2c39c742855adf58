PYTHON ?= python3
BIN := .venv/bin

.PHONY: help install demo test lint system bench snapshots screenshot

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[mcp,embeddings,notify]'
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/python -m pip install --quiet --editable '.[mcp,embeddings,notify,dev]'
	touch $@

install: .venv/.installed ## Install neo-tui and its extras into .venv

demo: .venv/.installed ## Open the monitor on a simulated deployment
	$(BIN)/neo-tui demo

test: .venv/.dev ## Run the tests
	$(BIN)/pytest -n 2

lint: .venv/.dev ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

system: .venv/.dev ## Run the tests that need Node, sshd, tmux, Prometheus and root
	$(BIN)/pytest -m system tests/system

bench: .venv/.dev ## Run the benchmarks; ONLY=name picks some
	$(BIN)/python -m benchmarks $(ONLY)

snapshots: .venv/.dev ## Accept the screens as they are now; look at them before you commit
	$(BIN)/pytest tests/ui/test_snapshots.py --snapshot-update

screenshot: .venv/.dev ## Draw the README's picture from the real app
	$(BIN)/python docs/screenshot.py
