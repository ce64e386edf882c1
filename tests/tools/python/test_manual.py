"""Runs the examples of the README and of the Python page, and follows the manual's links."""

import re
import subprocess
import sys

from support import GRAPHPORT, ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def test_the_examples_run(tmp_path):
    (tmp_path / "graphport").symlink_to(GRAPHPORT)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    lines = "".join(blocks("README.md", "sh")).splitlines()
    # This is running already.
    lines.remove("make test")
    programs = [*blocks("README.md", "python"), blocks("docs/python.md", "python")[0]]
    assert len(lines) > 10
    for command in [
        *(["sh", "-c", x] for x in lines),
        *([sys.executable, "-c", x] for x in programs),
    ]:
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, f"{command[-1]}\n{result.stdout}{result.stderr}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)# ]*)#?([^) ]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            assert not anchor or anchor in anchors(target), (page, name, anchor)
