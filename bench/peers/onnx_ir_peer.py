"""The peer for ONNX structure: onnx-ir loads one file and saves another."""

import sys

import onnx_ir

if __name__ == "__main__":
    source, target = sys.argv[1:]
    onnx_ir.save(onnx_ir.load(source), target)
