import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from nbcli.explaining.breakdown import Step, StepList
from nbcli.explaining.counterfactual import Counterfactual
from nbcli.explaining.document_kinds import MAIL, ROW, TEXT
from nbcli.explaining.reasons import Reason, Reasons, Word
from nbcli.render.explanation import ExplanationReport
from nbcli.render.highlighting import shaded
from nbcli.render.terminal import Terminal
from nbcli.render.terminal_waterfall import draw_explanation

NOTHING = {"for": 0, "against": 0}


def word(text, value, **known):
    known = known or {"seen": {"spam": 12, "ham": 3}}
    return Reason("body", text, value, [Word(text, value, **known)])


def report(reasons=(), by="word", sides=("spam", "ham"), steps=(), rest=NOTHING, **more):
    total = -1.0 + sum(reason.value for reason in reasons) + sum(rest.values())
    sizes = dict(zip(sides, (40, 1200), strict=True))
    why = StepList("a.eml", *sides, total, steps, 0.9, sides[0], sizes)
    found = Reasons(by, list(reasons), {"prior": -1.0}, rest, {"for": 7, "against": 1})
    return ExplanationReport(why, found, "This is it.", **more)


def drawn(report, colour=False, width=80):
    file = io.StringIO()
    system = "truecolor" if colour else None
    draw_explanation(
        Terminal(file=file, width=width, force_terminal=colour, color_system=system), report
    )
    return file.getvalue()


def bar(text, name):
    """The first and last screen column of a row's bar, and its characters."""
    (line,) = [line for line in text.splitlines() if "  " + name in line]
    found = re.search("[█▒]+", line)
    return found.start(), found.end(), set(found[0])


def test_each_bar_starts_where_the_last_ended():
    text = drawn(report([word("免费领取", 4.0), word("lunch", -1.5)]))
    prior, free, lunch, total = (bar(text, n) for n in ("Starting", "免费领取", "lunch", "Total"))
    assert free[0] == prior[0] and lunch[1] == free[1]
    assert total[:2] == (prior[1], lunch[0])
    assert (prior[2], free[2], lunch[2]) == ({"▒"}, {"█"}, {"▒"})
    assert re.search(r"-1\.50  lunch +in 12 spam, 3 ham", text)
    assert "training had 40 spam and 1,200 ham" in text and "+1.50  Total: 90.00% spam" in text


def test_what_speaks_for_it_comes_before_what_speaks_against():
    reasons = [word("lunch", -3.0), word("free", 2.0), word("dust", 0.004)]
    text = drawn(report(reasons, rest={"for": 0.5, "against": -0.25}))
    assert re.findall(r"([-+]\d\.\d\d)  (free|lunch|dust|\d.*)", text) == [
        ("+2.00", "free"),
        ("+0.50", "8 weaker words for spam"),
        ("-3.00", "lunch"),
        ("-0.25", "1 weaker word for ham"),
    ]


WORDS = st.builds(Word, st.text(min_size=1, max_size=60), st.floats(-1e12, 1e12))
REASONS = st.builds(
    Reason,
    st.sampled_from(["body", "from", "link", "format"]),
    st.text(min_size=1, max_size=300) | st.text("免费 a→，", min_size=1, max_size=300),
    st.floats(-1e12, 1e12),
    st.lists(WORDS, max_size=4),
)


@given(
    st.lists(REASONS, max_size=4),
    st.sampled_from([40, 50, 80, 140]),
    st.sampled_from(["word", "passage"]),
    st.sampled_from(["spam", "a_very_long_name_" * 4]),
)
def test_any_waterfall_fits_and_holds_no_escape(reasons, width, by, label):
    text = drawn(report(reasons, by, (label, "ham"), kind=MAIL), width=width)
    assert max(map(cell_len, text.split("\n"))) <= width
    assert "\x1b" not in text


def test_long_class_names_are_given_whole():
    sides = "card_payment_not_recognised", "direct_debit_payment_not_recognised"
    seen = dict(zip(sides, (5, 2), strict=True))
    text = drawn(report([word("card", 2.0, seen=seen)], sides=sides), width=50)
    assert f"█ + for {sides[0]}\n▒ - for {sides[1]}\n" in text and "in 5 █, 2 ▒" in text


def test_a_long_passage_is_cut_around_its_strongest_word():
    passage = "We met and talked for a while, " * 5 + "then a mortgage came up, " + "and so on " * 9
    reason = Reason("body", passage.strip(), 2.0, [Word("mortgage", 1.5), Word("met", -0.25)])
    text = drawn(report([reason], "passage"))
    assert re.search(r"“….*\n?.*mortgage.*\n?.*…”\n.*mortgage \+1\.50, met -0\.25\n", text)


@pytest.mark.parametrize("width", [50, 80])
def test_a_long_link_keeps_the_site_that_it_leads_to(width):
    link = Reason("link", f"https://bank.example.org/{'x' * 200} → login.example.net", 2.0, [])
    assert "login.example.net" in drawn(report([link], "passage", kind=MAIL), width=width)


def test_a_new_word_says_where_its_evidence_comes_from():
    text = drawn(report([word("freee", 1.0, source="its letters", is_new=True)]))
    assert "freee  new; from its letters" in text


def test_markup_and_escapes_stay_text_in_colour():
    hostile = "[/bold]\x1b[2J"
    told = report(
        [word(hostile, 1.0)], highlights=[("", [(hostile, 1.0)])], heading=[("From", hostile)]
    )
    text = drawn(told, colour=True)
    assert text.count("[/bold]\\x1b[2J") == 2 and "\x1b[2J" not in text
    assert "\x1b[2J" not in drawn(told._replace(highlights=None), colour=True)


def test_absent_words_are_named():
    steps = [Step("absent", "absent: lunch, now", 1.0)]
    assert "+1.00  Words that it lacks, such as lunch, now" in drawn(report(steps=steps))


def test_runs_of_blank_lines_are_shown_as_one():
    pieces = [("\n \n", 0.0), ("free", 1.0), ("\r\n\r\n \r\n", 0.0), ("now", 0.0), ("\n\n", 0.0)]
    (field,) = shaded([("", pieces)], TEXT)
    assert "".join(piece.text for piece in field.spans) == "free\n\nnow"


def test_highlights_read_without_colour_or_technical_headers():
    pieces = [("Free", 1.0), (" ", 0.0), ("lunch", -0.8), (" ", 0.0), ("now", 0.01)]
    text = drawn(report(highlights=[("message-id", [("abc", 1.0)]), ("", pieces)], kind=MAIL))
    assert "[+Free] [-lunch] now" in text and "abc" not in text


@pytest.mark.parametrize(
    "words, kind, said",
    [
        ("Ab", TEXT, "Without “A” and “b”, it would be ham (75.00%)."),
        ("A", ROW, "With A left empty, it would be ham (75.00%)."),
        ("abcd", TEXT, ""),
    ],
)
def test_the_turning_line_is_plain_or_absent(words, kind, said):
    turning = Counterfactual(list(words.lower()), "ham", 0.75, list(words))
    assert (
        drawn(report(counterfactual=turning, kind=kind)).partition("90.00% spam")[2].strip() == said
    )
