# Every target first creates the conda environment if needed; see cmake/setup.sh.
#
#   make                    build the program
#   make test               run every test
#   make test-debug         the same under AddressSanitizer and UndefinedBehaviorSanitizer
#   make test-real          download real models, and take them through GE and back
#   make test-install       install in the two ways that compile everything again
#   make fuzz [ARGS=...]    run each fuzzer for ten minutes; ARGS=--help lists the options
#   make package            pack the program and its libraries into an archive under build/
#   make wheel              build the Python package into build/
#   make lint [FILES=...]   run the linters
#   make format [FILES=...] format the code in place
#   make bench [ARGS=...]   measure speed and heap beside the peers; ARGS=--help lists the options
#   make bench SCRIPT=...   run another script of bench/; see docs/performance.md

BUILD := cmake/setup.sh build
RUN := cmake/setup.sh run
JOBS ?= $(shell cores=$$(nproc); echo $$((cores > 2 ? cores : 2)))

.PHONY: build test test-debug test-real test-install fuzz package wheel lint format bench

build:
	@$(BUILD) release graphport

test: PRESET := release
test-debug: PRESET := debug
# Python cannot load a sanitized module, and only the release build is installed.
test-debug: SKIPPED := --ignore tests/tools/python --ignore tests/install
test test-debug:
	@$(BUILD) $(PRESET)
	@$(RUN) ctest --preset $(PRESET) --parallel $(JOBS) --no-tests=error
	@GRAPHPORT="$$PWD/build/$(PRESET)/bin/graphport" $(RUN) pytest tests --numprocesses $(JOBS) $(SKIPPED)

test-install:
	@$(BUILD) release
	@$(RUN) pytest tests/install -m compiles_everything

fuzz: build
	@$(BUILD) fuzz text_fuzzer wire_fuzzer load_fuzzer convert_fuzzer
	@PYTHONPATH=tests $(RUN) python -m fuzz.run $(ARGS)

package: build
	@$(RUN) python cmake/package.py build/release/bin/graphport build

wheel:
	@$(RUN) pip wheel --quiet --no-build-isolation --no-deps --wheel-dir build .

REAL := $(CURDIR)/build/real_models
test-real:
	@$(BUILD) release graphport
	@cmake/setup.sh create "$(REAL)/env" tests/real_models/environment.yml
	@"$(REAL)/env/bin/python" -m pip install --quiet "onnxscript>=0.6"
	@"$(REAL)/env/bin/python" tests/real_models/export.py "$(REAL)/onnx"
	@GRAPHPORT_REAL_MODELS="$(REAL)/onnx" $(RUN) pytest tests/real_models

# clang-tidy needs the compile commands and the generated headers.
lint:
	@$(BUILD) release graphport_ge_proto
	@$(RUN) .ci/lint $(FILES)

format:
	@$(RUN) .ci/lint --format $(FILES)

SCRIPT := compare
bench:
	@$(BUILD) release graphport graphport_python text_format_peer schema_peer
	@$(RUN) python bench/$(SCRIPT).py $(ARGS)
