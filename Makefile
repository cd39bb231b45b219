PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
heading = printf '\n======== %s ========\n\n' '$(1)'

.PHONY: grade discussion test lint bench reference

# One stamp for each set of extras, so that `make grade` installs no test tools.
$(VENV)/.has-%: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".$(if $(filter core,$*),,[$*])"
	@touch $@

# The three entry points, in a scratch folder so that the committed model stays as it is.
grade: export PATH := $(abspath $(BIN)):$(PATH)
grade: $(VENV)/.has-core
	@rm -rf build/grade && mkdir -p build/grade
	@$(call heading,1. learn)
	@cd build/grade && learn
	@$(call heading,2. testtraining)
	@cd build/grade && testtraining
	@$(call heading,3. testoneday: the three days after the training year)
	@cd build/grade && for file in ../../data/days/*.txt; do \
	  echo "testoneday $${file#../../}"; \
	  printf '  answer:   ' && testoneday --model models/best.json $$file || exit; \
	  awk -F, -v day=$$(basename $$file .txt | tr -d -) '$$1 == day { \
	    printf "  happened: %-4s  (the NASDAQ moved %+.2f%%)\n\n", ($$5 > $$2 ? "up" : "down"), 100 * ($$5 / $$2 - 1) \
	  }' ../../data/nasdaq.csv; \
	done
	@echo "The code to read: stockboost/learners/stump.py and stockboost/learners/adaboost.py."
	@echo "The discussion:   DISCUSSION.md"

discussion: $(VENV)/.has-core
	$(BIN)/stockboost study --refresh DISCUSSION.md

test: $(VENV)/.has-test
	$(BIN)/python -m pytest -q -n 2

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# About half an hour. `make bench ONLY=forest` runs the jobs whose titles match.
bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks '$(ONLY)'
	$(if $(ONLY),,$(BIN)/python -m benchmarks.scaling && $(BIN)/python -m benchmarks.accuracy)
	$(if $(ONLY),,$(BIN)/python -m benchmarks.course_accuracy)

reference: $(VENV)/.has-core
	$(BIN)/python -m tests.reference
