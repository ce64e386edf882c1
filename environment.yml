# Everything that builds, tests and lints graphport.
name: graphport
channels:
  - conda-forge
dependencies:
  # Build
  - gxx=15
  - cmake
  - ninja
  - ccache
  - mold
  - patchelf
  # Libraries
  - libonnx=1.22
  - libprotobuf
  - libabseil
  - cli11
  - nlohmann_json
  - re2
  - xxhash
  - onnxruntime-cpp=*=*cpu*
  - graphviz
  # The Python package
  - nanobind
  - scikit-build-core
  - pip
  - distributed
  # Tests and benchmarks
  - gtest
  - gmock
  - benchmark
  - python=3.11
  - onnx=1.22
  - onnxruntime=*=*cpu*
  - onnx-ir
  - pytest
  - pytest-xdist
  # Linters
  - clang-tools=22
  - clang-22  # clang-tidy's built-in headers, and the compiler of the fuzzers
  - ruff
  - mypy
