"""The manual's examples run: each page in an empty folder of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return "\n".join(
        re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    )


def run_page(page, folder, request):
    monkeypatch = request.getfixturevalue("monkeypatch")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if script := blocks(page, "bash"):
        if "downloads/" in script:
            Path("downloads").symlink_to(request.getfixturevalue("shared"))
        subprocess.run(["bash", "-euc", script], check=True)
    exec(compile(blocks(page, "python"), str(page), "exec"), {"__name__": "__main__"})


# The tutorial holds a whole audit, so it runs once, among the tests on real studies.
TUTORIAL = ROOT / "docs" / "tutorial.md"
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if blocks(page, "(?:python|bash)") and page != TUTORIAL
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path, request):
    run_page(page, tmp_path, request)
