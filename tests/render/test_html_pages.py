import csv
import re

import lxml.html
import pytest

from support import SAMPLES, mail, record, run, write

HOSTILE = '<script>alert("x")</script>$a^{$'


def page(path):
    """The parsed page, which must stand alone."""
    html = path.read_text("utf-8")
    tree = lxml.html.fromstring(html)
    assert not tree.xpath("//script | //img | //link | //iframe | //image | //*[@src]")
    assert all(link.startswith("#") for link in re.findall(r'(?:href="|url\()([^")]*)', html))
    return tree


def test_explanation_has_the_verdict_the_chart_and_the_message(tmp_path, model_path):
    body = '<p>免费 prize <img src="http://example.com/a.png">&lt;script&gt;x&lt;/script&gt;</p>'
    source = write(tmp_path / "a.eml", mail(body, HOSTILE, "Content-Type: text/html\n"))
    why = record("explain", "-m", model_path, source, "--html", tmp_path / "a.html")
    tree = page(tmp_path / "a.html")
    assert tree.findtext(".//h1").startswith(f"This is {why['label']}")
    assert {"免费", "prize"} <= set(tree.xpath("//mark/text()"))
    bars = [bar for bar in tree.find_class("bar") if bar.get("href")]
    assert bars and len(tree.xpath("//svg")) == len(tree.find_class("bar"))
    for bar in bars:
        passage = tree.get_element_by_id(bar.get("href")[1:])
        assert passage.get("href") == "#" + bar.get("id")
        assert " ".join(passage.text_content().split()) in bar.text_content()
        assert passage.sourceline < bar.sourceline
    (message,) = tree.find_class("message")
    assert HOSTILE in message.text_content() and "<script>x</script>" in message.text_content()


@pytest.mark.parametrize("classes", [2, 24])
def test_evaluation_has_every_section_and_the_numbers_of_the_json(tmp_path, classes):
    labels = [HOSTILE, *(f"类别{number}" for number in range(1, classes))]
    with open(tmp_path / "t.csv", "w", encoding="utf-8", newline="") as file:
        rows = [(label, f"w{n} v{row}") for n, label in enumerate(labels) for row in range(6)]
        csv.writer(file).writerows([("label", "text"), *rows, (labels[0], "w1 w1 w1")])
    options = "--variant", "multinomial", "--mistakes", 2, "--learning-curve"
    data = record("evaluate", tmp_path / "t.csv", *options, "--html", tmp_path / "a.html")
    tree = page(tmp_path / "a.html")
    assert f"{data['accuracy']:.2%}" in tree.findtext(".//h1")
    assert len(tree.xpath("//svg")) == (7 if classes == 2 else 6)
    assert ("Threshold" in tree.xpath("//figcaption/text()")) == (classes == 2)
    assert {HOSTILE, "类别1"} <= set(tree.xpath("//svg//text/text()"))
    assert tree.xpath("//li/b/text()") == [mistake["id"] for mistake in data["mistakes"]]
    assert "Most telling words" in tree.xpath("//h2/text()")


def test_a_row_gets_a_page_and_no_warning(tmp_path):
    table = SAMPLES / "deliveries.csv"
    run("train", table, "-m", tmp_path / "m.npz", "--variant", "mixed")
    row = write(tmp_path / "row.csv", "".join(table.read_text().splitlines(keepends=True)[:2]))
    done = run("explain", "-m", tmp_path / "m.npz", row, "--html", tmp_path / "a.html")
    assert done.stderr == b""
    assert "hour:" in page(tmp_path / "a.html").xpath("//a[@class='bar']//i/text()")
