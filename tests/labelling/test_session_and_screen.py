import pytest
from rich.cells import cell_len

from nbcli.labelling.class_menu import choices
from nbcli.labelling.guesses import LabellingProgress
from nbcli.labelling.session import LabellingSession
from nbcli.render.label_screen import LabelScreen, shaded_document
from nbcli.sheets.label_sheet import LabelSheet

CLASSES = ["discard", "card_arrival", "card", "退款申请", "top_up_limits"]


@pytest.fixture
def session_of(pool_of, tmp_path):
    def session_of(texts, classes=None):
        sheet = LabelSheet(str(tmp_path / "labels.csv"))
        return LabellingSession(pool_of(texts, sheet.rows(), classes), sheet, sheet.rows())

    return session_of


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("CARD", ["card", "card_arrival", "discard"]),
        ("lim top", ["top_up_limits", "+lim top"]),
        ("top up limits", ["top_up_limits"]),
        ("退款", ["退款申请", "+退款"]),
        ("refund ", ["退款申请", "+refund"]),
    ],
)
def test_typing_finds_a_class_or_makes_one(typed, found):
    offered = choices(CLASSES, dict.fromkeys(CLASSES, 0.2), {"退款申请": "Refunds"}, typed)
    assert [f"+{each.name}" if each.is_new else each.name for each in offered] == found


@pytest.mark.parametrize(
    ("classes", "keys"),
    [("abc", "321"), ("abcdefghijk", "123456789"), ("015", "510"), (["2", "10"], "")],
)
def test_the_digits_of_the_classes(classes, keys):
    offered = choices(list(classes), dict.fromkeys(reversed(classes), 0.0), {}, "")
    assert "".join(each.key for each in offered) == keys


def test_going_back_changes_an_answer_or_answers_what_was_skipped(session_of, tickets):
    session = session_of(tickets)
    session.answer("mistkae")
    session.skip()
    third = session.question.number
    session.back()
    session.back()
    session.back()
    assert session.question.row.label == "mistkae"
    session.answer("billing")
    session.answer("delivery")
    session.save()
    rows = session.sheet.rows()
    assert [(r.label, r.picked) for r in rows] == [("billing", "typical"), ("delivery", "typical")]
    assert session.classes == ["billing", "delivery"] and session.question.number == third


def test_a_later_run_asks_the_open_rows_first_and_not_the_skipped(session_of, tickets):
    first = session_of(tickets)
    first.answer("billing")
    first.skip()
    waiting = first.pool.row_of(first.pool.documents[-1])
    first.sheet.save([], [waiting])
    first.sheet.save([])
    later, asked = session_of(tickets), []
    while later.question:  # faster than any fitting
        asked.append(later.question.row.text)
        later.answer("billing")
    assert asked[0] == waiting.text
    assert sorted(asked) == sorted(tickets.keys() - {row.text for row in first.sheet.rows()[:2]})


@pytest.mark.parametrize(("width", "height"), [(80, 24), (40, 14), (200, 60)])
def test_the_screen_fits_and_keeps_text_as_text(session_of, width, height):
    classes = {f"类别 {number} " + "long " * 9: "" for number in range(77)}
    screen = LabelScreen(session_of(["\x1b[2J[red]快递太慢 " * 900], classes))
    screen.document = shaded_document(screen.question)
    above, below = screen.lines(width, height)
    lines = [line.plain for line in (*above, *below)]
    assert len(lines) == height - 1 and max(map(cell_len, lines)) <= width
    assert lines[2].startswith(" \\x1b[2J[red]快递太慢") and "PgDn" in above[-1].plain


def test_the_evidence_is_shaded_for_the_likeliest_class(session_of):
    session = session_of(["and my parcel?"], {"billing": "a fee", "delivery": "a parcel"})
    text, sides = shaded_document(session.question)
    assert sides == tuple(session.question.chances) == ("delivery", "billing")
    assert [text.plain[s.start : s.end] for s in text.spans if "bold" in s.style] == ["parcel"]


def test_a_narrow_screen_has_the_whole_accuracy_and_every_key(session_of):
    session = session_of(["my parcel"], {"billing": "", "delivery": ""})
    session.progress = LabellingProgress(380, 77, 93, 0.48, [0.38, 0.58], 50, 0.1, True)
    _, below = LabelScreen(session).lines(60, 24)
    text = " ".join(" ".join(line.plain for line in below).split())
    assert "38% to 58%)." in text and "10.0% of the guesses." in text and text.endswith("^C end")


def test_a_group_s_name_is_offered_until_one_of_its_texts_has_an_answer(session_of, tickets):
    session = session_of(tickets)
    screen = LabelScreen(session)
    own, *others = (choice.name for choice in screen.choices())
    assert set(own.split()) & set(session.question.row.text.lower().split()) and len(others) > 3
    screen.typed = own.split()[0]
    assert [choice.name for choice in screen.choices()[:2]] == [screen.typed, own]
    session.answer("billing")
    screen.show_question()
    assert [choice.name for choice in screen.choices()] == [others[0], "billing", *others[1:]]


def test_a_mistyped_name_offers_the_class_that_it_is_nearly():
    offered = choices(["refund", "card"], {"refund": 0.5, "card": 0.5}, {}, "refnud")
    assert [(each.name, each.is_new) for each in offered] == [("refund", False), ("refnud", True)]
