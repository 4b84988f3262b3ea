import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from nbcli.explaining.breakdown import Explanation, Step
from nbcli.explaining.turning import Turning
from nbcli.render.story import Story
from nbcli.render.terminal import Terminal
from nbcli.render.waterfall import draw_story

SEEN = {"spam": 12, "ham": 3}


def story(steps, verdict="spam", turning=None, highlights=None):
    total = sum(step.value for step in steps)
    why = Explanation("a.eml", "spam", "ham", total, steps, 0.9, verdict, {"spam": 40, "ham": 1200})
    return Story(why, turning, highlights, label_is_warm=True, unit="word")


def drawn(story, colour=False):
    file = io.StringIO()
    system = "truecolor" if colour else None
    draw_story(Terminal(file=file, width=80, force_terminal=colour, color_system=system), story)
    return file.getvalue()


def bar(text, name):
    """The first and last screen column of a row's bar, and its characters."""
    (line,) = [line for line in text.splitlines() if line.startswith(name + " ")]
    found = re.search("[█▒]+", line)
    start = cell_len(line[: found.start()])
    return start, start + len(found[0]), set(found[0])


def test_each_bar_starts_where_the_last_ended_whatever_the_script():
    steps = [Step("prior", "prior", -1.0), Step("term", "免费领取", 4.0, SEEN)]
    text = drawn(story([*steps, Step("term", "lunch", -1.5, SEEN)]))
    prior, free, lunch, total = (bar(text, n) for n in ("prior", "免费领取", "lunch", "log odds"))
    assert free[0] == prior[0] and lunch[1] == free[1]
    assert total[:2] == (prior[1], lunch[0])
    assert (prior[2], free[2], lunch[2]) == ({"▒"}, {"█"}, {"▒"})
    assert re.search(r"lunch +12 +3 +-1\.50", text) and re.search(r"spam +90\.00%", text)


terms = st.builds(
    Step, st.just("term"), st.text(min_size=1, max_size=60), st.floats(-1e12, 1e12), st.just(SEEN)
)


@given(st.lists(terms, max_size=8))
def test_any_waterfall_fits_80_columns_and_holds_no_escape(steps):
    text = drawn(story([Step("prior", "prior", 0.0), *steps]))
    assert max(map(cell_len, text.split("\n"))) <= 80
    assert "\x1b" not in text


def test_markup_and_escapes_stay_text_in_colour():
    hostile = "[/bold]\x1b[2J"
    steps = [Step("prior", "prior", 0.1), Step("term", hostile, 1.0, SEEN)]
    text = drawn(story(steps, highlights=[("", [(hostile, 1.0)])]), colour=True)
    assert text.count("[/bold]\\x1b[2J") == 2 and "\x1b[2J" not in text


def test_long_absent_words_get_their_own_line():
    name = "absent: " + ", ".join(["congratulations"] * 3)
    assert name[8:] in drawn(story([Step("prior", "prior", 0.1), Step("absent", name, 1.0)]))


def test_runs_of_blank_lines_are_shown_as_one():
    pieces = [("\n \n", 0.0), ("free", 1.0), ("\r\n\r\n \r\n", 0.0), ("now", 0.0), ("\n\n", 0.0)]
    ((_, shown),) = story([], highlights=[("", pieces)]).shaded()
    assert "".join(text for text, _ in shown) == "free\n\nnow"


def test_highlights_read_without_colour():
    pieces = [("Free", 1.0), (" ", 0.0), ("lunch", -0.8), (" ", 0.0), ("now", 0.01)]
    text = drawn(story([Step("prior", "prior", 0.1)], highlights=[("", pieces)]))
    assert "[+Free] [-lunch] now" in text


@pytest.mark.parametrize(
    "verdict, turning, said",
    [
        ("spam", None, "No few words would turn this verdict."),
        (
            "spam",
            Turning(["a", "b"], "ham", 0.75),
            "Without “a” and “b”, it would be ham (75.00%).",
        ),
        ("ham", None, "This is ham by the threshold"),
        ("unsure", None, "Unsure: the model knows no word of it."),
    ],
)
def test_sentences(verdict, turning, said):
    assert said in drawn(story([Step("prior", "prior", 0.1)], verdict, turning))
