import pytest

from examples import ROW_LABELS, ROWS, model_of, trained
from nbcli import InputError
from support import record, records, run, write

SIZE = 40
LABELS = ["a", "b"] * (SIZE // 2)
BLANKS = {0, 7, 8, 9, 30}


def kinds(cells, name="x", variant="mixed"):
    rows = [{name: cell, "size": n * 7 % 11 + 0.5} for n, cell in enumerate(cells)]
    result = trained(rows, LABELS, variant=variant)
    return result.model.settings.features.columns[name], [
        w for w in result.warnings if w.startswith("left out")
    ]


def test_the_sample_tables_kinds():
    assert trained(ROWS, ROW_LABELS, variant="mixed").model.settings.features.columns == {
        "id": "ignore",
        "length": "numeric",
        "hour": "numeric",
        "country": "categorical",
        "links": "categorical",
        "subject": "text",
    }


@pytest.mark.parametrize(
    ("cell", "kind"),
    [
        (lambda n: n * 17 % 41, "numeric"),
        (lambda n: n * n, "numeric"),
        (lambda n: "NA" if n in BLANKS else n / 4, "numeric"),
        (lambda n: n % 3, "categorical"),
        (lambda n: ["New York", "Lyon"][n % 2], "categorical"),
        (lambda n: f"see you at {n}", "text"),
    ],
)
def test_kinds_are_found(cell, kind):
    assert kinds(map(cell, range(SIZE))) == (kind, [])


@pytest.mark.parametrize("variant", ["mixed", "gaussian", "categorical"])
@pytest.mark.parametrize("blanks", [set(), BLANKS], ids=["full", "with blanks"])
@pytest.mark.parametrize(
    ("name", "cell"),
    [("x", lambda n: n + 1), ("x", lambda n: f"A-{n}"), ("OrderID", lambda n: n * 17 % 41 + 500)],
)
def test_row_ids_are_left_out_with_a_note(name, cell, blanks, variant):
    kind, (note,) = kinds(("" if n in blanks else cell(n) for n in range(SIZE)), name, variant)
    assert kind == "ignore"
    assert f"{name}, which holds row ids" in note


def test_overrides_go_by_name_or_number():
    columns = {"ID": "numeric", 3: "categorical", "subject": "ignore"}
    found = trained(
        ROWS, ROW_LABELS, variant="mixed", columns=columns
    ).model.settings.features.columns
    assert (found["id"], found["hour"], found["subject"]) == ("numeric", "categorical", "ignore")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"columns": {"huor": "numeric"}}, "--column huor: no such column; there are: id, length"),
        ({"text_columns": "body"}, "--text-column body: no such column"),
        ({"id_column": "key"}, "--id-column key: no such column"),
        ({"id_column": "id", "columns": {"id": "numeric"}}, "id holds the labels or the ids"),
        ({"columns": {"country": "numeric"}}, 'row 0, column country: "AU" is not a number'),
        ({"columns": dict.fromkeys(ROWS[0], "ignore")}, "no column to learn from"),
    ],
)
def test_choices_that_do_not_fit_the_table(settings, message):
    with pytest.raises(InputError, match=message):
        trained(ROWS, ROW_LABELS, variant="mixed", **settings)


def test_columns_match_by_name_in_any_order_and_case():
    model = model_of(ROWS, ROW_LABELS, variant="mixed")
    shuffled = {f" {name.upper()}": cell for name, cell in reversed(ROWS[0].items())}
    assert model.predict(shuffled) == model.predict(ROWS[0])


@pytest.mark.parametrize("variant", ["gaussian", "mixed"])
def test_an_id_column_with_blanks_is_never_a_feature(variant, tmp_path):
    lines = [
        f"{'' if n in BLANKS else f'k{n}'},{n % 2 * 5 + n / 50},{LABELS[n]}" for n in range(SIZE)
    ]
    table = write(tmp_path / "t.csv", "\n".join(["key,size,label", *lines]))
    model = tmp_path / "model.npz"
    summary = record("train", table, "-m", model, "--variant", variant, "--id-column", "key")
    assert summary["settings"]["columns"] == {"size": "numeric"}
    found = records("predict", "-m", model, table)
    assert [each["id"] for each in found[:2]] == [f"{table}:2", "k1"]
    assert [each["label"] for each in found] == LABELS


def test_a_headerless_tables_columns_go_by_number(tmp_path):
    lines = [f"{n % 2 * 5 + n / 50},{n % 7}.5,{n % 3},{LABELS[n]}" for n in range(SIZE)]
    table, model = write(tmp_path / "t.csv", "\n".join(lines)), tmp_path / "model.npz"
    options = "--variant", "mixed", "--column", "2=ignore"
    summary = record("train", table, "-m", model, *options)
    assert summary["settings"]["columns"] == {"1": "numeric", "2": "ignore", "3": "categorical"}
    verdicts = run("predict", "-m", model, table).stdout.decode().splitlines()
    assert [line.split("\t")[1] for line in verdicts] == LABELS
