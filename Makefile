PYTHON ?= python3
BIN := .venv/bin
NBCLI := $(BIN)/nbcli
LOWEST := build/lowest
PYTEST := -m pytest --numprocesses auto --maxprocesses 8 --dist loadfile
# An editable install has no bytecode, and under PYTHONDONTWRITEBYTECODE every run would compile it.
COMPILE := $(BIN)/python -m compileall -q nbcli
# A quick part of the tests that still calls every library but those of the extra `meaning`.
QUICK := tests/bayes tests/render tests/sources tests/features/test_tokens.py \
	tests/test_saved_models.py \
	$(patsubst %,tests/cli/test_%.py,cluster evaluate explain label model_lock sort) \
	tests/cli/test_predict_kept_types.py tests/cli/test_tag_output.py

.PHONY: demo test test-lowest lint bench picture clean

demo: .venv/.installed
	@mkdir -p build
	$(NBCLI) sort sample_data/bike-hire.csv -o build/sorted.xlsx --next 10 --per created:month
	$(NBCLI) train sample_data/messages.csv -m build/demo.npz
	$(NBCLI) explain -m build/demo.npz sample_data/mail/spam/prize.eml
	$(NBCLI) explain -m build/demo.npz sample_data/mail/spam/invoice-gbk.eml

test: .venv/.installed-dev
	@$(COMPILE)
	$(BIN)/python $(PYTEST)

test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/python $(PYTEST) $(QUICK) -k 'not meaning'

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
	@$(COMPILE)
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@$(COMPILE)
	@touch $@ .venv/.installed

$(LOWEST)/.installed: pyproject.toml scripts/lowest.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python scripts/lowest.py > $(LOWEST)/requirements.txt
	$(LOWEST)/bin/python -m pip install --quiet -r $(LOWEST)/requirements.txt --editable '.[test]'
	@touch $@
