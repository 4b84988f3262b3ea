import math

import pytest

from nbcli.sources.tables.numbers import number_in


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1\u00a0234,5", "", 1234.5),
        ("1'234.5", "", 1234.5),
        ("12,34,567", ".", 1234567),
        ("0,125", "", 0.125),
        ("−２.５", ".", -2.5),
        ("1.5E-3", ".", 0.0015),
        ("12 %", ".", 12),
        ("-$3.50", ".", -3.5),
        ("($3.50)", ".", -3.5),
        ("3,50-", ",", -3.5),
    ],
)
def test_numbers_as_typed(cell, decimal, value):
    assert number_in(cell, decimal) == value


@pytest.mark.parametrize("cell", ["", " ", "NA", "n/a", "?", "-", "NaN"])
def test_a_missing_cell_is_not_zero(cell):
    assert math.isnan(number_in(cell, "."))


@pytest.mark.parametrize(
    ("cell", "decimal", "message"),
    [
        ("1,234", "", "two ways"),
        ("1,5", ".", "does not fit the decimal mark"),
        ("about 3", ".", "is not a number"),
        ("inf", ".", "is not a number"),
        ("1e999", ".", "is not a number"),
        ("-3-", ".", "is not a number"),
    ],
)
def test_what_is_no_clear_number(cell, decimal, message):
    with pytest.raises(ValueError, match=message):
        number_in(cell, decimal)


@pytest.mark.parametrize(
    ("table", "options", "mark"),
    [
        ("x;label\n1.234;a\n2,5;b\n", {}, ","),
        ('x,label\n"1,234",a\n2.5,b\n', {}, "."),
        ("x,label\n1.234,a\n2.345,b\n", {}, "."),
        ("x;label\n1.234;a\n2.345;b\n", {}, ""),
        ("x\tlabel\n1,234\ta\n2,345\tb\n", {}, ""),
        ("x;label\n1.234;a\n2.345;b\n", {"decimal": ","}, ","),
    ],
)
def test_the_table_settles_its_decimal_mark(read, table, options, mark):
    found = read(table, need_labels=True, by_columns=True, **options)
    assert [(document.label, document.row.decimal) for document in found] == [
        ("a", mark),
        ("b", mark),
    ]
