import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlist.errors import InputError
from shortlist.tables.numbers import parse_numbers


def column(read, cells, separator=",", repeats=1):
    rows = "".join(f'a{separator}"{cell}"\n' for cell in cells) * repeats
    return read(f"name{separator}x\n{rows}").numbers("x").tolist()


@pytest.mark.parametrize("repeats", [1, 5])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "+2.5", ".5", "5.", "1E-3", "1.234"], [1, 2.5, 0.5, 5, 0.001, 1.234]),
        (["TRUE", "false", "Yes", "NO", "1"], [1, 0, 1, 0, 1]),
        (["0,5", "1,234", "-2,5e1"], [0.5, 1.234, -25]),
        (["0,5", "0.25"], [0.5, 0.25]),
        (["1,234.5", "12,000", "1.500", "1,00,000"], [1234.5, 12000, 1.5, 100000]),
        (["1.234,5", "12.000", "1,500"], [1234.5, 12000, 1.5]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1 234,5", "12\u202f000", "1'234.5"], [1234.5, 12000, 1234.5]),
        (["7%", "12,5 %", "0", "(1%)"], [0.07, 0.125, 0, -0.01]),
        (["−0.5", "(2)", "3-", "１２．５"], [-0.5, -2, -3, 12.5]),
        (["$1.50", "-$2", "$-3", "($4.00)", "5", "$1.234"], [1.5, -2, -3, -4, 5, 1.234]),
        (["1,50 €", "€ 2"], [1.5, 2]),
    ],
)
def test_numbers_as_people_write_them(read, cells, expected, repeats):
    assert column(read, cells, repeats=repeats) == expected * repeats


@pytest.mark.parametrize("repeats", [1, 5])
@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        *[(["1", cell], "is not a finite number") for cell in ["NaN", "inf", "-Infinity", "1e999"]],
        *[
            (["1", cell], "is not a number")
            for cell in [
                "n/a",
                "-",
                "$",
                "%",
                ".",
                "12 ms",
                "#DIV/0!",
                "1,2,3",
                "1 2",
                "10²",
                "1_0",
                "(-1)",
                "1-2",
                "<5",
            ]
        ],
        (["1", "1,234"], "is ambiguous"),
        (["0.5", "1,234"], "is ambiguous"),
        (["0,5", "1.234"], "is ambiguous"),
        (["1", "1 234,5 x"], "is not a number"),
        (["50%", "60"], "has no % sign"),
        (["$1", "€1"], "is in another currency"),
    ],
)
def test_other_cells_are_refused_by_place_and_value(read, cells, reason, repeats):
    with pytest.raises(InputError) as refusal:
        column(read, cells, repeats=repeats)
    assert str(refusal.value).startswith(f"log.csv, line 3, column 'x': {cells[1]!r} {reason}")


def test_among_semicolons_a_point_may_mark_thousands(read):
    assert column(read, ["0.125", "1.234"], ";") == [0.125, 1.234]
    with pytest.raises(InputError, match=r"'1.234' is ambiguous"):
        column(read, ["950", "1.234"], ";")


def test_among_counts_a_mark_is_one_of_thousands_unless_both_readings_are_whole(read):
    assert read("name;x\na;1.600\nb;12.000\nc;930\n").numbers("x", counts=True).tolist() == [1600, 12000, 930]
    with pytest.raises(InputError, match="'5,000' is ambiguous"):
        read("name;x\na;5,000\nb;12,000\n").numbers("x", counts=True)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20))
def test_floats_are_read_exactly_with_either_mark(values):
    written = pl.Series(map(repr, [0.5, *values]))
    for cells in (written, written.str.replace(".", ",", literal=True)):
        assert parse_numbers(cells).tolist() == [0.5, *values]
