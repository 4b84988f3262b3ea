"""The manual's examples run, and its links lead somewhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ENVIRONMENT, NBCLI, ROOT, SAMPLES

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    """Returns the anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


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
        # A worker, a thread or an exit handler can fail and leave the exit code at 0.
        is_clean = done.returncode == 0 and "Traceback" not in done.stderr
        assert is_clean, f"{command[-1]}\n{done.stderr}"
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
    execute(sys.executable, "-c", "\n".join(blocks(page, "python")))


def test_the_web_service_answers(execute):
    training, *_, service = blocks(ROOT / "docs/python.md", "python")
    request = """
import io
body = "恭喜中奖，点击链接免费领取".encode()
environ = {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
print(b"".join(app(environ, lambda status, headers: None)).decode())
"""
    answer = execute(sys.executable, "-c", training + service + request).splitlines()[-1]
    assert json.loads(answer)["verdict"] == "spam"


@each_page
def test_links_lead_to_a_file_and_its_heading(page):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r'(?:\]\(|<img src=")([^)":]+)[)"]', prose(page))
    assert [link for link in links if not leads_somewhere(link)] == []


@each_page
def test_named_source_files_exist(page):
    names = re.findall(r"`((?:\w+/)+\w+\.py)`", prose(page))
    assert [n for n in names if not ((ROOT / n).exists() or (ROOT / "nbcli" / n).exists())] == []


def test_the_page_for_contributors_lists_every_package():
    listed = re.findall(r"^\| `(\w+)/` \|", prose(ROOT / "docs/contributing.md"), re.M)
    assert sorted(listed) == sorted(path.parent.name for path in ROOT.glob("nbcli/*/__init__.py"))


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readme_lists_every_page(readme):
    text = (ROOT / readme).read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in text] == []
