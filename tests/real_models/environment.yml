# What exporting the real models needs; see export.py.
name: graphport-real-models
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch-cpu
  - transformers
  - huggingface_hub
  - onnx
  - pip
