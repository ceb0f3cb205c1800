# Each target sets up the environment that it needs. Only Python 3.11 or later has to be there.
PYTHON ?= python3
PYTEST = .venv/bin/pytest -n auto

.PHONY: gate photographs test test-mxnet paper benchmarks verdicts lint

gate: .venv/installed
	$(PYTEST) tests/test_gate.py $(ARGS)

photographs: .venv/installed
	$(PYTEST) tests/test_gate.py --facegate-config tests/photographs/facegate.toml $(ARGS)

test: .venv/installed
	$(PYTEST) --dist worksteal $(ARGS)

test-mxnet: .venv-mxnet/installed
	.venv-mxnet/bin/pytest -n auto tests/mxnet $(ARGS)

paper: .venv/installed
	.venv/bin/facegate record --config benchmarks/paper/facegate.toml $(ARGS)
	.venv/bin/python benchmarks/paper/questions.py

benchmarks: .venv-peers/installed
	for name in sweeps distortions scale report qualhog; do .venv-peers/bin/python benchmarks/$$name.py || exit; done

verdicts: .venv/installed
	.venv/bin/facegate record --config benchmarks/verdicts/facegate.toml
	.venv/bin/python benchmarks/verdicts/simulate.py

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/pyright --pythonpath .venv/bin/python

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# mxnet holds numpy under 2 and needs Python 3.11.
.venv-mxnet/installed: pyproject.toml constraints-mxnet.txt
	python3.11 -m venv .venv-mxnet
	.venv-mxnet/bin/python -m pip install --quiet --constraint constraints-mxnet.txt --editable ".[mxnet,test]"
	touch $@

.venv-peers/installed: pyproject.toml constraints.txt benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --constraint constraints.txt --editable . -r benchmarks/requirements.txt
	.venv-peers/bin/python -m pip install --quiet --no-deps albumentations==2.0.8 albucore==0.0.24
	touch $@
