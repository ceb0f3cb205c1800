# Each target sets up the environment that it needs. Only the Python of .python-version has to be there.
PYTHON ?= python$(shell cat .python-version)
# The interpreter of a user's model, in one test. It may be as old as 3.9.
MODEL_PYTHON ?= $(PYTHON)
PYTEST = .venv/bin/pytest -n auto
INSTALL = -m pip install --quiet --disable-pip-version-check
# The tests that lean most on other libraries. They run again on the lowest versions and on the newest.
WITH_LIBRARIES = tests/stored tests/properties tests/reference/test_label_cases.py tests/stories/test_cameras.py \
  tests/unit/test_config.py tests/unit/test_datasets_video.py tests/unit/test_datasets_colours.py
export ORT_DISABLE_TELEMETRY ?= 1

# Where libGL is missing, as on many servers, the same OpenCV is installed without its windows.
define headless_if_needed
$(1)/bin/python -c "import cv2" 2>/dev/null || { \
  version=$$($(1)/bin/python -c "from importlib.metadata import version; print(version('opencv-python'))") && \
  $(1)/bin/python $(INSTALL) --force-reinstall --no-deps opencv-python-headless==$$version; }
endef

.PHONY: gate photographs test test-mxnet test-environments test-newest paper benchmarks verdicts lint

gate: .venv/installed
	$(PYTEST) tests/test_gate.py $(ARGS)

photographs: .venv/installed
	$(PYTEST) tests/test_gate.py --facegate-config tests/photographs/facegate.toml $(ARGS)

test: .venv/installed .venv-model/installed
	FACEGATE_OTHER_PYTHON="$(CURDIR)/.venv-model/bin/python" $(PYTEST) --dist worksteal $(ARGS)

test-mxnet: .venv/installed .venv-mxnet/installed
	PYTHONPATH="$(CURDIR)/.venv-mxnet" $(PYTEST) tests/mxnet $(ARGS)

test-environments: export FACEGATE_OTHER_WHEELS = 1
test-environments: .venv/installed .venv-opencv5/installed .venv-lowest/installed
	PYTHONPATH="$(CURDIR)/.venv-opencv5" $(PYTEST) tests/environments/test_opencv_5.py $(ARGS)
	.venv-lowest/bin/pytest -n auto --dist worksteal tests/environments/test_other_onnxruntime.py $(WITH_LIBRARIES) $(ARGS)

# What a user gets today: a wheel and no constraints. The environment is made anew, since "newest" moves.
test-newest:
	$(PYTHON) -m venv --clear .venv-newest
	rm -rf build
	.venv-newest/bin/python $(INSTALL) ".[heic,insightface,onnx,test,video]"
	rm -rf build
	$(call headless_if_needed,.venv-newest)
	FACEGATE_OTHER_WHEELS=1 .venv-newest/bin/pytest -n auto --dist worksteal tests/environments/test_newest.py \
	  $(WITH_LIBRARIES) $(ARGS)

paper: .venv/installed
	.venv/bin/facegate record --config benchmarks/paper/facegate.toml $(ARGS)
	.venv/bin/python benchmarks/paper/questions.py

benchmarks: .venv-peers/installed
	for name in sweeps quick device commands features distortions scale labels report qualhog answers; do \
	  .venv-peers/bin/python benchmarks/$$name.py || exit; done

verdicts: .venv-peers/installed
	for step in train.py recordings.py margins.py rates.py "rates.py --set fresh equal worse unlabelled drift more_drift" \
	  points.py "points.py --images 40" "points.py --images 60 --labels" "points.py --network A --images 60"; do \
	  .venv-peers/bin/python benchmarks/verdicts/$$step || exit; done

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/pyright --pythonpath .venv/bin/python

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python $(INSTALL) --constraint constraints.txt --editable ".[dev]"
	$(call headless_if_needed,.venv)
	touch $@

# Another numpy than ours, and no facegate.
.venv-model/installed:
	$(MODEL_PYTHON) -m venv .venv-model
	.venv-model/bin/python $(INSTALL) "numpy<2.6"
	touch $@

# mxnet asks for a numpy that this Python cannot have, so it goes in without its dependencies.
.venv-mxnet/installed: .venv/installed
	.venv/bin/python $(INSTALL) --upgrade --no-deps --target .venv-mxnet mxnet==1.9.1
	touch $@

# Only the wheel, which PYTHONPATH puts in the place of ours.
.venv-opencv5/installed: .venv/installed
	.venv/bin/python $(INSTALL) --upgrade --no-deps --target .venv-opencv5 "opencv-python-headless>=5,<6"
	touch $@

# The lowest versions that pyproject.toml allows, after another build of onnxruntime.
# insightface would bring a second onnxruntime.
.venv-lowest/installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/python .ci/lowest.py > .venv-lowest/constraints.txt
	.venv-lowest/bin/python $(INSTALL) --constraint .venv-lowest/constraints.txt onnxruntime-webgpu
	.venv-lowest/bin/python $(INSTALL) --constraint .venv-lowest/constraints.txt --editable ".[heic,test,video]"
	.venv-lowest/bin/python $(INSTALL) --constraint .venv-lowest/constraints.txt --no-deps insightface
	$(call headless_if_needed,.venv-lowest)
	touch $@

.venv-peers/installed: pyproject.toml constraints.txt benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python $(INSTALL) --constraint constraints.txt --editable ".[onnx,video]" -r benchmarks/requirements.txt
	.venv-peers/bin/python $(INSTALL) --no-deps albumentations==2.0.8 albucore==0.0.24
	touch $@
