import csv
import io
import zipfile

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from nbcli.errors import NbcliError
from nbcli.labelling.pool import label_row
from nbcli.sheets import editing
from nbcli.sheets.label_sheet import LabelSheet
from nbcli.sheets.waiting import LabelRow
from nbcli.sources.document import Document

LATE = LabelRow("", "my parcel is late", "", "typical", "in.csv:2")
FEE = LabelRow("", "多收了费用", "billing", "random", "in.csv:3")
CLASSES = ["billing", "delivery"]


@pytest.fixture(params=["labels.csv", "labels.xlsx"])
def path(request, tmp_path):
    return tmp_path / request.param


def answered(sheet, row, label):
    sheet.record(row._replace(label=label))
    return sheet.save(CLASSES)


def labels_in(path):
    return [(row.label, row.text) for row in LabelSheet(str(path)).rows()]


def edit(path, row, column, value):
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        book.active.cell(row + 1, column + 1).value = value
        book.save(path)
        return
    rows = [[*cells, "", ""] for cells in csv.reader(io.StringIO(path.read_text("utf-8-sig")))]
    rows[row][column] = value
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def test_an_answer_fills_its_row_or_is_appended(path):
    sheet = LabelSheet(str(path))
    sheet.save(CLASSES, [LATE])
    answered(sheet, FEE, "billing")
    answered(sheet, LATE, "billing")
    answered(sheet, LATE, "delivery")
    assert labels_in(path) == [("delivery", LATE.text), ("billing", FEE.text)]
    assert [each.name for each in path.parent.glob("[!.]*")] == [path.name]


def test_edits_between_two_answers_stand(path):
    sheet = LabelSheet(str(path))
    answered(sheet, LATE, "billing")
    edit(path, 1, 0, "delivery")
    edit(path, 1, 1, "My parcel is late.")
    answered(sheet, FEE, "billing")
    assert labels_in(path) == [("delivery", "My parcel is late."), ("billing", FEE.text)]


def test_answers_that_an_editor_saved_over_come_back(path):
    sheet = LabelSheet(str(path))
    sheet.save(CLASSES, [LATE])
    stale = path.read_bytes()
    answered(sheet, LATE, "delivery")
    answered(sheet, FEE, "billing")
    path.write_bytes(stale)
    sheet.save(CLASSES)
    assert labels_in(path) == [("delivery", LATE.text), ("billing", FEE.text)]


def test_a_skip_never_clears_a_label(path):
    sheet = LabelSheet(str(path))
    sheet.save(CLASSES, [LATE])
    sheet.record(LATE._replace(picked="skipped"))
    edit(path, 1, 0, "delivery")
    assert sheet.save(CLASSES) == [LATE._replace(label="delivery")]


def test_an_edit_during_a_save_is_kept(tmp_path, monkeypatch):
    path, saved, edits = tmp_path / "labels.csv", editing.CsvFile.saved, ["delivery"]
    sheet = LabelSheet(str(path))
    sheet.save(CLASSES, [LATE])

    def slowly(*arguments):
        if edits:
            edit(path, 1, 0, edits.pop())
        return saved(*arguments)

    monkeypatch.setattr(editing.CsvFile, "saved", slowly)
    answered(sheet, FEE, "billing")
    assert labels_in(path) == [("delivery", LATE.text), ("billing", FEE.text)]


@pytest.mark.parametrize("lock", ["~${}", ".~lock.{}#"])
def test_answers_wait_for_a_later_run_while_a_spreadsheet_has_the_sheet(path, lock):
    sheet, lock = LabelSheet(str(path)), path.with_name(lock.format(path.name))
    sheet.save(CLASSES, [LATE])
    lock.touch()
    with pytest.raises(NbcliError, match="is open in a spreadsheet"):
        answered(sheet, FEE, "billing")
    edit(path, 1, 0, "delivery")
    lock.unlink()
    later = LabelSheet(str(path))
    with later.claimed():
        later.save(CLASSES)
    assert labels_in(path) == [("delivery", LATE.text), ("billing", FEE.text)]
    assert not later.waiting.path.exists()


def test_a_second_run_is_kept_out(path):
    first, second = LabelSheet(str(path)), LabelSheet(str(path))
    with first.claimed(), pytest.raises(NbcliError, match="another nbcli"), second.claimed():
        pass


@pytest.mark.parametrize(
    ("separator", "encoding"), [(";", "utf-8-sig"), ("\t", "utf-16"), (",", "utf-8")]
)
def test_a_csv_file_keeps_its_title_columns_and_dialect(tmp_path, separator, encoding):
    path = tmp_path / "labels.csv"
    old = 'Réclamations de février\r\nnote|Text|Label\r\nà vérifier|"très, cher;\nnon"|prix|007\r\n'
    path.write_bytes(old.replace("|", separator).encode(encoding))
    answered(LabelSheet(str(path)), FEE, "billing")
    new = (
        "\ufeffRéclamations de février||||||\r\nnote|Text|Label||best_guess|picked|nbcli_source\r\n"
        'à vérifier|"très, cher;\nnon"|prix|007|||\r\n'
        "|多收了费用|billing||billing|random|in.csv:3\r\n"
    )
    assert path.read_bytes().decode() == new.replace("|", separator)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"name,age\nAda,36\n", "not a sheet of labels"),
        ("a.csv", b'label,text\nx,"open\ny,next\n', "stray quote"),
        ("a.csv", b"\xef\xbb\xbflabel,text\nx,caf\xe9\n", "not in UTF-8"),
        ("a.csv", "label,text\n退款,late\n".encode("gbk"), "not in UTF-8"),
        ("a.xlsx", b"label,text\n", "cannot be read as an xlsx"),
    ],
)
def test_a_file_that_cannot_be_kept_whole_is_left_alone(tmp_path, name, content, cause):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(NbcliError, match=f"{name}: .*{cause}"):
        LabelSheet(str(path)).save(CLASSES, [LATE])
    assert path.read_bytes() == content


def test_a_workbook_keeps_its_sheets_formats_and_the_labels_that_formulas_gave(tmp_path):
    path = tmp_path / "labels.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("notes").write("A1", "mine")
        own = book.add_worksheet("work")
        own.write_row("A1", ["label", "text", "best_guess", "length"])
        own.write_formula("A2", "=C2", book.add_format({"italic": True}), "delivery")
        own.write_row("B2", [LATE.text, "delivery", "=LEN(B2)"])
    answered(LabelSheet(str(path)), FEE, "billing")
    book = openpyxl.load_workbook(path)
    assert book["notes"]["A1"].value == "mine" and book["work"]["A2"].font.italic
    assert book["work"]["D2"].value == "=LEN(B2)"
    assert labels_in(path) == [("delivery", LATE.text), ("billing", FEE.text)]


def test_an_answer_for_a_merged_cell_waits(tmp_path):
    sheet = LabelSheet(str(tmp_path / "a.xlsx"))
    sheet.save(CLASSES, [LATE, FEE])
    book = openpyxl.load_workbook(sheet.path)
    book.active.merge_cells("A2:A3")
    book.save(sheet.path)
    with pytest.raises(NbcliError, match="A3 is merged"):
        answered(sheet, FEE, "billing")
    assert "billing" in sheet.waiting.path.read_text()


def test_a_workbook_offers_every_class_in_one_list(tmp_path):
    sheet, classes = LabelSheet(str(tmp_path / "a.xlsx")), [f"class {n:02}" for n in range(77)]
    sheet.save(classes[:2], [LATE])
    sheet.save(classes, [FEE._replace(text="#N/A")])
    book = openpyxl.load_workbook(sheet.path)
    (rule,) = book.active.data_validations.dataValidation
    ((name, cells),) = book.defined_names[rule.formula1].destinations
    assert [cell.value for (cell,) in book[name][cells]] == classes
    assert "A3" in rule and not rule.showErrorMessage and book[name].sheet_state == "hidden"
    assert b't="e"' not in zipfile.ZipFile(sheet.path).read("xl/worksheets/sheet1.xml")


@settings(max_examples=40)
@given(
    texts=st.lists(st.text(min_size=1) | st.sampled_from(["=1+1", "_x000D_", "a\rb"]), max_size=8)
)
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_any_text_is_known_again(tmp_path_factory, name, texts):
    sheet = LabelSheet(str(tmp_path_factory.mktemp("sheet") / name))
    rows = [label_row(Document("in.csv:2", text + ".")) for text in texts]
    sheet.save([], rows)
    assert [row.key for row in sheet.rows()] == [row.key for row in rows]
