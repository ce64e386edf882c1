"""Collects the inputs that the fuzzers start from, and the words that they insert."""

import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx

from support import ROOT, ge_class, run

# Larger inputs are slow and reach nothing new.
MAX_SIZE = 32 << 10
SUFFIXES = {".air", ".om", ".onnx", ".pbtxt", ".textproto", ".txt"}
SEEDING_TESTS = ["compiled_models", "ge_fields", "ge_view", "onnx_fields", "torchair"]
ESCAPES = [r"\\x", r"\\u", r"\\U0010", r"\\ud83d", r"\\377"]
NUMBERS = ["0x", "1e39", "-inf", "nan", str(1 << 31), str(1 << 63), str((1 << 64) - 1)]
SYMBOLS = ["true", "[]", "<>", "{}", "[i]", "[o]", ":-1", ":0", "ge:", "IMOD"]


def fuzzers_for(content: bytes) -> list[str]:
    if content.startswith(b"IMOD"):
        return ["om"]
    is_text = all(byte >= 32 or byte in b"\t\r\n" for byte in content[:4096])
    is_view = b"ge:" in content or content.startswith(b"node")
    return ["text" if is_text else "wire", "view" if is_view else "convert"]


def add_folder(folder: Path, corpus: Path) -> None:
    for path in folder.rglob("*"):
        if path.suffix in SUFFIXES and path.is_file() and path.stat().st_size <= MAX_SIZE:
            content = path.read_bytes()
            for name in fuzzers_for(content):
                (corpus / name).mkdir(parents=True, exist_ok=True)
                (corpus / name / hashlib.sha1(content).hexdigest()).write_bytes(content)


def convert_samples(backend: Path, folder: Path) -> None:
    """A model that cannot be converted just gives no seed."""
    for index, model in enumerate(sorted(backend.rglob("*.onnx"))[::3]):
        run("convert", model, folder / f"{index}.air")
        if index % 8 == 0:
            run("convert", model, folder / f"{index}.textproto")
            run("convert", model, folder / f"{index}.txt")
            run("convert", model, folder / f"{index}.carried.air", "--translate", "none")
            run("convert", model, folder / f"{index}.pbtxt", "--to", "ge-onnx")


def write_corpus(corpus: Path) -> None:
    backend = Path(onnx.__file__).parent / "backend/test/data"
    folders = [backend, ROOT / "tests"]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        convert_samples(backend, scratch)
        tests = [ROOT / f"tests/converters/test_{test}.py" for test in SEEDING_TESTS]
        subprocess.run([sys.executable, "-m", "pytest", "-q", f"--basetemp={name}/tests", *tests])
        if reference := os.environ.get("GRAPHPORT_REFERENCE_DIR"):
            folders.append(Path(reference))
            for index, dump in enumerate(sorted(Path(reference).rglob("*.txt"))):
                run("convert", dump, scratch / f"{index}.dump.air")
                if index % 4 == 0:
                    run("convert", dump, scratch / f"{index}.dump.onnx", "--translate", "none")
        for folder in [*folders, scratch]:
            add_folder(folder, corpus)


def write_dictionary(path: Path) -> None:
    words = {*ESCAPES, *NUMBERS, *SYMBOLS}
    messages, seen = [onnx.ModelProto.DESCRIPTOR, ge_class("ModelDef").DESCRIPTOR], set()
    while messages:
        message = messages.pop()
        if message in seen:
            continue
        seen.add(message)
        for field in message.fields:
            words.add(field.name)
            if field.message_type:
                messages.append(field.message_type)
            if field.enum_type:
                words.update(value.name for value in field.enum_type.values[:4])
    path.write_text("".join(f'"{word}"\n' for word in sorted(words)))
