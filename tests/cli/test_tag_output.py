"""How explain, predict and evaluate put a model of tags into words."""

import re
from pathlib import Path

import pytest

from nbcli.render.plain_text import percent
from support import SAMPLES, record, run, write

TEXT = "The lamp is cracked, so please refund me."


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    path = tmp_path_factory.mktemp("tags") / "m.npz"
    run("train", SAMPLES / "tagged-tickets.csv", "--tags", "-m", path)
    return path


def said(*arguments):
    return " ".join(run(*arguments).stdout.decode().split())


def test_a_document_has_one_heading_and_a_waterfall_for_each_tag(tagger):
    text = said("explain", "-m", tagger, "--text", TEXT, "--html", "why.html")
    assert text.count(TEXT) == 1 and "not " not in text
    assert sorted(re.findall(r"It gets the tag (\w+),", text)) == ["damage", "refund"]
    page = Path("why.html").read_text("utf-8")
    assert (page.count("<article>"), page.count("<h1>")) == (1, 2)
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(set(ids)) == len(ids) > 4


def test_a_page_counts_documents_and_not_their_tags(tagger):
    run("explain", "-m", tagger, "--lines", "--html", "why.html", stdin=f"{TEXT}\n".encode() * 26)
    assert Path("why.html").read_text("utf-8").count("<h1>") == 52


def test_a_tag_that_is_not_given_shows_its_own_probability(tagger):
    share = record("predict", "-m", tagger, "--text", TEXT)["probabilities"]["billing"]
    text = said("explain", "-m", tagger, "--text", TEXT, "--against", "billing")
    assert f"It does not get the tag billing, which has a probability of {percent(share)}" in text
    assert "+ against billing" in text and "- for billing" in text and "not billing" not in text


def test_a_document_with_no_tag_says_so(tagger):
    text = said("explain", "-m", tagger, "--text", "Please", "--threshold", 0.999)
    assert "It gets no tag. The likeliest, " in text and "a tag takes 99.90%" in text


def test_the_what_if_gives_the_probability_that_the_tag_would_have(tagger):
    arguments = "explain", "-m", tagger, "--text", TEXT, "--against", "refund"
    without = TEXT
    for word in record(*arguments)["turning"]["written"]:
        without = without.replace(word, "")
    share = record("predict", "-m", tagger, "--text", without)["probabilities"]["refund"]
    assert said(*arguments).endswith(f"it would lose the tag, at {percent(share)}.")


def test_a_summary_heads_tags_as_tags(tagger):
    text = said("predict", "-m", tagger, "--text", TEXT, "--summary", "--format", "table")
    assert text.startswith("tag estimate")


def test_an_unknown_tag_is_called_a_tag(tagger):
    for arguments in (("explain", "--against", "account"), ("predict", "--only", "unsure")):
        assert b"no such tag" in run(*arguments, "-m", tagger, "--text", TEXT, expect=2).stderr


def test_a_long_set_of_tags_leaves_the_columns_in_line(tagger):
    texts = "--text", f"{TEXT} It is urgent. I was charged twice.", "--text", "I was charged twice."
    table = run("predict", "-m", tagger, *texts, "--format", "table").stdout.decode()
    header, tags, *rows = table.splitlines()
    assert set(tags.split("; ")) == {"billing", "damage", "refund", "urgent"}
    assert [row.index("%") for row in rows] == [header.index("  document") - 1] * 2


def test_evaluate_gives_no_figures_for_a_tag_that_no_document_has(tagger):
    sheet = write(Path("test.tsv"), f"tags\ttext\ndamage; refund\t{TEXT}\n")
    table, absent = said("evaluate", "-m", tagger, sheet).split("No document here has")
    assert "refund 1.000" in table and "billing" not in table and "billing" in absent
