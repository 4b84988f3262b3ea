PYTHON ?= python3
BIN := .venv/bin
NBCLI := $(BIN)/nbcli

.PHONY: demo test lint bench picture clean

demo: .venv/.installed
	@mkdir -p build
	$(NBCLI) train sample_data/messages.csv -m build/demo.npz
	$(NBCLI) evaluate sample_data/messages.csv
	$(NBCLI) explain -m build/demo.npz sample_data/mail/spam/prize.eml
	$(NBCLI) explain -m build/demo.npz sample_data/mail/spam/invoice-gbk.eml

test: .venv/.installed-dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.installed-dev
	$(BIN)/python scripts/bench.py $(ARGS)

picture: .venv/.installed
	$(BIN)/python scripts/picture.py

clean:
	rm -rf .venv build

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.installed
