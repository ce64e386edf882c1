"""Packs the program, the libraries that it loads and their licences into a relocatable archive.

Run it inside the project's conda environment: package.py PROGRAM FOLDER
"""

import json
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PREFIX = Path(sys.prefix).resolve()
# The program opens this one only when a command runs a model.
RUNTIME = PREFIX / "lib/libonnxruntime.so.1"
COMPILED_IN = ("cli11", "nlohmann_json", "xxhash")

Package = dict[str, Any]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def libraries_of(program: Path) -> dict[str, Path]:
    """By the name that the loader asks for. The system's C library is left out."""
    found = {RUNTIME.name: RUNTIME.resolve()}
    for binary in (program, RUNTIME):
        for name, path in re.findall(r"(\S+) => (/.*) \(", output_of("ldd", binary)):
            if Path(path).resolve().is_relative_to(PREFIX):
                found[name] = Path(path).resolve()
    return found


def installed_packages() -> list[Package]:
    return [json.loads(path.read_text()) for path in sorted(PREFIX.glob("conda-meta/*.json"))]


def cached_licences(package: Package) -> Path:
    return Path(package["link"]["source"], "info/licenses")


def copy_licences(package: Package, packages: list[Package], folder: Path) -> None:
    folder.mkdir(parents=True)
    if cached_licences(package).is_dir():
        shutil.copytree(cached_licences(package), folder, dirs_exist_ok=True)
    for file in package["files"]:
        if file.startswith("share/licenses/"):
            shutil.copy(PREFIX / file, folder)
    if package["license"].startswith("GPL-3"):
        # GCC's libraries bring only their exception. The linker has the text that it amends.
        linker = next(other for other in packages if other["name"].startswith("ld_impl"))
        shutil.copy(cached_licences(linker) / "COPYING3", folder)
    if not any(folder.iterdir()):
        sys.exit(f"found no licence of {package['name']}; was conda's package cache cleaned?")


def fill(folder: Path, program: Path) -> None:
    (folder / "bin").mkdir(parents=True)
    (folder / "lib").mkdir()
    copy = shutil.copy(program, folder / "bin")
    output_of("strip", copy)
    output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", copy)
    libraries = libraries_of(program)
    for name, path in libraries.items():
        shutil.copy(path, folder / "lib" / name)
    for name in ("LICENSE", "README.md", "CHANGELOG.md"):
        shutil.copy(ROOT / name, folder)
    for name in ("docs", "examples"):
        shutil.copytree(ROOT / name, folder / name)

    files = {str(path.relative_to(PREFIX)) for path in libraries.values()}
    packages = installed_packages()
    bundled = [p for p in packages if p["name"] in COMPILED_IN or not files.isdisjoint(p["files"])]
    for package in bundled:
        copy_licences(package, packages, folder / "licenses" / package["name"])
    index = "".join(f"{p['name']} {p['version']}: {p['license']}\n" for p in bundled)
    (folder / "licenses/README.txt").write_text(
        "graphport bundles these packages, as conda-forge builds them.\n\n" + index
    )


def main(program: Path, destination: Path) -> None:
    version = output_of(program, "--version").split()[-1]
    name = f"graphport-{version}-{sys.platform}-{platform.machine()}"
    archive = destination / f"{name}.tar.gz"
    with tempfile.TemporaryDirectory(dir=destination) as scratch:
        fill(Path(scratch, name), program)
        with tarfile.open(Path(scratch, archive.name), "w:gz", compresslevel=6) as file:
            file.add(Path(scratch, name), name)
        Path(scratch, archive.name).replace(archive)
    print(archive)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
