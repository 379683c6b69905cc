PYTHON ?= python3
BIN := .venv/bin

.PHONY: run demo test test-postgresql test-agents check reference bench soak cluster-proof

run: .venv/.run  ## Serve the board. REPO=path adds a repository; PORT=n moves it.
	@$(BIN)/fusion serve $(if $(REPO),--repo "$(REPO)") $(if $(PORT),--port $(PORT))

demo: .venv/.run  ## Watch tasks land in a throw-away repository.
	@$(BIN)/fusion demo $(if $(PORT),--port $(PORT))

test: .venv/.dev
	@.ci/system-programs
	@$(BIN)/python -m compileall -q -j0 fusion  # Once, and not in each worker.
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto --dist worksteal

test-postgresql: .venv/.dev
	@.ci/system-programs
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto --dist worksteal --postgresql tests/store tests/engine tests/pipeline

test-agents: .venv/.dev .agents/package.json  ## The real ACP agents, against a scripted model. Needs Node 22.
	$(BIN)/python -m tests.agents $(ARGS)

check: .venv/.dev  ## Lint, types and layers.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	for example in config/plugins/*/plugin.py; do $(BIN)/mypy $$example || exit; done
	$(BIN)/lint-imports

reference: .venv/.dev  ## Write docs/reference/ from the declarations.
	$(BIN)/python -m tests.reference

bench: .venv/.dev  ## SWEEP="--all" lists every row of the sweep, and SWEEP="--tasks 100000" enlarges its board.
	@.ci/system-programs
	$(BIN)/python -m tests.bench
	$(BIN)/python -m tests.bench load
	$(BIN)/python -m tests.bench.sweep $(SWEEP)

soak: .venv/.dev  ## The long proofs. SOAK="--tasks 40 --kills 12" and RUNS=20 make them shorter.
	@.ci/system-programs
	$(BIN)/python -m tests.soak $(SOAK)
	FUZZ_RUNS=20000 $(BIN)/pytest --timeout 3600 tests/test_parsers.py
	PROOF_RUNS=$(or $(RUNS),200) $(BIN)/pytest --timeout 3600 tests/proofs tests/workspaces/test_partial_landings.py

cluster-proof: .venv/.dev  ## Three nodes through faults, and their throughput. It needs root.
	@.ci/system-programs
	$(BIN)/python -m tests.cluster_proof $(ARGS)

.agents/package.json: tests/agents/package.json
	mkdir -p .agents && cp $< $@
	npm install --prefix .agents --ignore-scripts --no-audit --no-fund || { rm $@; false; }

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Fusion needs Python 3.11 or newer. Name one with PYTHON=.")'
	$(PYTHON) -m venv .venv

.venv/.run: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.dev: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev,cluster]'
	@touch $@ .venv/.run
