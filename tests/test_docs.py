"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ENVIRONMENT, NBCLI, ROOT, SAMPLES

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.fixture
def execute(tmp_path):
    (tmp_path / "sample_data").symlink_to(SAMPLES)
    path = f"{Path(NBCLI).parent}{os.pathsep}{os.environ['PATH']}"

    def execute(*command):
        options = {
            "cwd": tmp_path,
            "env": ENVIRONMENT | {"PATH": path},
            "stdin": subprocess.DEVNULL,
        }
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"
        return done.stdout

    return execute


@pytest.mark.parametrize("page", pages_with("console"))
def test_commands_succeed_and_print_what_the_page_shows(page, execute):
    session = "".join(blocks(page, "console")).replace("\\\n", "")
    for example in re.split(r"^\$ ", session, flags=re.M)[1:]:
        command, _, shown = example.partition("\n")
        printed = execute("bash", "-o", "pipefail", "-c", command)
        assert not shown or printed == shown


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, execute):
    assert "Traceback" not in execute(sys.executable, "-c", "\n".join(blocks(page, "python")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_files_exist(page):
    text = page.read_text("utf-8")
    links = [page.parent / link for link in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", text)]
    sources = [
        ROOT / "nbcli" / name
        for name in re.findall(r"`(?:nbcli/)?((?!scripts|tests)\w+/\w+\.py)`", text)
    ]
    assert [path for path in links + sources if not path.exists()] == []


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readme_lists_every_page(readme):
    text = (ROOT / readme).read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in text] == []
