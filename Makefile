PYTHON ?= python3
SHARED ?= ../shared
BIN := .venv/bin
TF_BIN := .venv-tf/bin
TF := PYTHONPATH=. TF_CPP_MIN_LOG_LEVEL=3 $(TF_BIN)/python

.PHONY: demo test answers test-lowest lint format schema generate check-generated conformance bench fuzz compare-xla compare-runs compare-rewrites compare-shapes compare-check compare-damaged compare-live compare-memory compare-micro compare-targets compare-remedies rank-causes

demo: .venv/installed
	$(BIN)/graphstat samples/sentiment

test: .venv/dev-installed
	$(BIN)/pytest -q -rs

# Records what the samples' command lines print now. Read the change with git diff.
answers: .venv/dev-installed
	$(BIN)/python -m tests.answers.record

# With the lowest version of each dependency that pyproject.toml allows.
test-lowest: .venv/dev-installed
	$(BIN)/pip install -q uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install -q --python .venv-lowest --resolution lowest-direct -e ".[draw]" "pytest>=8" "playwright>=1.55" "marionette_driver>=3.8"
	.venv-lowest/bin/pytest -q

lint: .venv/dev-installed node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npx biome check --error-on-warnings
	npx tsc

format: .venv/dev-installed node_modules/installed
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	npx biome check --write

conformance: .venv/installed
	$(BIN)/python tools/conformance.py $(SHARED) $(ONLY)

bench: .venv/dev-installed .venv-jax/installed
	$(BIN)/python -m compileall -q graphstat
	$(BIN)/python tools/bench.py $(SHARED) $(ONLY)

fuzz: .venv/installed
	$(BIN)/pip install -q atheris
	$(BIN)/python tools/fuzz.py -max_total_time=$(or $(SECONDS_TO_FUZZ),600) -timeout=20 -max_len=12000

schema: .venv/dev-installed
	$(BIN)/python tools/make_schema.py

# What is generated with TensorFlow and JAX: the op facts, the samples and the recorded answers.
generate: .venv-tf/runtimes-installed .venv-jax/installed
	$(TF) tools/generated.py --run

compare-xla: .venv-tf/installed
	TARGET=gpu $(TF) tools/compare_xla.py $(or $(COUNT),1000) $(FILES)
	TARGET=cpu $(TF) tools/compare_xla.py $(or $(COUNT),1000) $(FILES)

compare-runs: .venv-tf/installed
	$(TF) tools/compare_runs.py $(SHARED)

compare-rewrites: .venv-tf/installed
	$(TF) tools/compare_rewrites.py $(or $(COUNT),300)

compare-shapes: .venv-tf/installed
	$(TF) tools/compare_shapes.py $(FILES)

compare-check: .venv-tf/installed
	$(TF) tools/compare_check.py $(FILES)

compare-damaged: .venv-tf/installed
	$(TF) tools/compare_damaged.py $(or $(COUNT),2000) $(wildcard samples/*.pbtxt) $(FILES)

compare-live: .venv-tf/installed
	$(TF) tools/compare_live.py

compare-memory: .venv-tf/installed
	$(TF) tools/compare_memory.py

compare-micro: .venv-tf/installed
	$(TF) tools/compare_micro.py $(SHARED) $(ONLY)

compare-targets: .venv-tf/installed
	$(TF) tools/compare_targets.py $(SHARED) $(ONLY)
	$(TF) tools/compare_int8.py $(ONLY)

compare-remedies: .venv-tf/runtimes-installed
	$(TF) tools/compare_remedies.py $(ONLY)

rank-causes: .venv-tf/installed
	$(TF) tools/export_applications.py
	$(TF) tools/rank_causes.py $(SHARED)

check-generated: .venv/dev-installed
	$(BIN)/python tools/make_schema.py --check
	$(BIN)/python tools/generated.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev-installed: .venv/installed
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

# For checking the page's script, and its accessibility.
node_modules/installed: package-lock.json
	npm ci --silent
	touch $@

.venv-jax/installed:
	$(PYTHON) -m venv .venv-jax
	.venv-jax/bin/pip install -q jax==0.10.2 jaxlib==0.10.2
	touch $@

# The converters come without their dependencies, which would replace TensorFlow's own.
.venv-tf/installed:
	$(PYTHON) -m venv .venv-tf
	$(TF_BIN)/pip install -q tensorflow==2.22.0 onnx==1.24.0 -e .
	$(TF_BIN)/pip install -q tflite-micro==0.dev20261023182759 ai-edge-litert==2.4.1
	$(TF_BIN)/pip install -q --no-deps tf2onnx==1.17.0
	$(TF_BIN)/pip download -q --no-deps --dest .venv-tf tensorflowjs==4.22.0
	touch $@

# For running what the converters make.
.venv-tf/runtimes-installed: .venv-tf/installed
	$(TF_BIN)/pip install -q onnxruntime==1.32.0
	$(TF_BIN)/pip install -q --no-deps tensorflowjs==4.22.0 importlib_resources
	npm install --silent --prefix .venv-tf $(foreach part,core converter backend-cpu,@tensorflow/tfjs-$(part)@4.22.0)
	touch $@
