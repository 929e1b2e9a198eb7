# Needs Rust and Python 3.10 or later. Every target sets up what it needs in .venv.
PYTHON ?= python3
VENV := $(CURDIR)/.venv$(if $(filter test-oracle,$(MAKECMDGOALS)),-oracle)
BIN := $(VENV)/bin
export VIRTUAL_ENV := $(VENV)
export PYO3_PYTHON := $(BIN)/python

.PHONY: demo test test-oracle lint develop bench wheel fuzz

demo: develop
	$(BIN)/python examples/classify_shapes.py

test: develop
	cargo test --workspace --exclude tinytf-py --locked --quiet
	$(BIN)/pytest -q

# The tests again, beside real TensorFlow, in an environment of their own. TF Serving's stubs ask
# for the full TensorFlow package, which --no-deps leaves out.
test-oracle: $(VENV)/oracle.stamp develop
	$(BIN)/python -m pip install --quiet --no-deps tensorflow-serving-api
	$(BIN)/pytest -q

lint: $(VENV)/dev.stamp
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked --quiet -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=python $(BIN)/lint-imports --no-cache

develop: $(VENV)/dev.stamp
	$(BIN)/maturin develop --release --locked

# --no-deps leaves out OpenVINO's telemetry package.
bench: develop $(VENV)/bench.stamp
	$(BIN)/python -m pip install --quiet --no-deps openvino
	$(BIN)/python benchmarks/run.py $(ARGS)

# On Linux, zig links against an old glibc, so that the wheel runs on other machines than this one.
PORTABLE := $(if $(filter Linux,$(shell uname -s)),--zig --compatibility manylinux2014)
wheel: $(VENV)/wheel.stamp
	PATH="$(BIN):$$PATH" maturin build --release --locked --out dist $(PORTABLE) $(ARGS)
	$(BIN)/maturin sdist --out dist

# Needs `cargo install --locked cargo-fuzz` and a C++ compiler. Stable Rust has no sanitizers.
FUZZ_TARGETS ?= tensor_proto checkpoint records graph ops
FUZZ_SECONDS ?= 600
fuzz:
	for name in $(FUZZ_TARGETS); do \
	    corpus=target/corpus/$$name; mkdir -p $$corpus; \
	    TINYTF_SEEDS=$$corpus CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CARGO_PROFILE_RELEASE_STRIP=false \
	    cargo fuzz run --fuzz-dir rust/fuzz --features libfuzzer --sanitizer none \
	        --debug-assertions --codegen-units 256 $$name $$corpus \
	        -- -max_total_time=$(FUZZ_SECONDS) -timeout=10 || exit; \
	done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# Installs one of the dependency groups of pyproject.toml.
$(VENV)/%.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
