import numpy as np
import polars as pl
import pytest

from shortlist.errors import InputError
from shortlist.tables import tidy_label


def test_columns_are_found_despite_case_and_spaces(read):
    table = read("Cost  USD,a,A\n1,2,3\n")
    assert table.find(" cost usd") == "Cost  USD"
    assert "COST USD" in table and "cost" not in table
    assert table.numbers("A").tolist() == [3]
    with pytest.raises(InputError, match=r"no column 'cost_usd'. Did you mean 'Cost  USD'"):
        table.find("cost_usd")
    with pytest.raises(InputError, match="has both 'a' and 'A'"):
        table.find("a ")


@pytest.mark.parametrize("repeats", [1, 50])
def test_labels_are_text_in_order_of_appearance(read, repeats):
    names = ["null", "007", "7", "7.0", "NA", "nan", "true", "1e5", "'tis"]
    labels = read("name\n" + "\n".join(names * repeats)).labels("name")
    assert labels.names == names
    assert labels.codes.tolist() == list(range(len(names))) * repeats


@pytest.mark.parametrize("repeats", [1, 50])
def test_empty_cells_are_refused_or_marked(read, repeats):
    table = read("name,score\n" + "a,1\n,2\nb, \n" * repeats)
    with pytest.raises(InputError, match="line 4, column 'score': the cell is empty"):
        table.numbers("score")
    with pytest.raises(InputError, match="line 3, column 'name': the cell is empty"):
        table.labels("name")
    np.testing.assert_equal(table.numbers("score", allow_empty=True), [1, 2, np.nan] * repeats)
    assert table.empty("score").tolist() == [False, False, True] * repeats
    names, codes = table.labels("name", allow_empty=True)
    assert (names, codes.tolist()) == (["a", "", "b"], [0, 1, 2] * repeats)
    assert table.records()[2] == {"name": "b", "score": ""}


def test_some_rows_keep_their_places(read):
    table = read("name,score\na,oops\nb,2\nc,3\n").where(np.array([False, True, True]))
    assert table.numbers("score").tolist() == [2, 3]
    assert table.labels("name").names == ["b", "c"]
    assert table.place(0) == "log.csv, line 3"
    assert not table.lost.any() and table.candidate_column is None


def test_no_rows_give_empty_columns(read):
    table = read("name,score\n" + "a,1\n" * 9).where(np.zeros(9, dtype=bool))
    assert (table.labels("name").names, table.numbers("score").tolist(), table.records()) == ([], [], [])


def test_a_no_break_space_is_kept_unless_the_name_also_has_a_plain_one(read):
    names, codes = read("name\nold\u00a0page\nold page\nOui\u202f!\n").labels("name")
    assert (names, codes.tolist()) == (["old page", "Oui\u202f!"], [0, 0, 1])


def test_names_with_one_hash_stay_apart(read, monkeypatch):
    table, real = read("name\na\nb\nc\nb\n"), pl.Series.hash
    monkeypatch.setattr(pl.Series, "hash", lambda cells, seed: real(cells, seed) * min(seed, 1))
    names, codes = table.labels("name")
    assert (names, codes.tolist()) == (["a", "b", "c"], [0, 1, 2, 1])


def test_a_name_from_elsewhere_can_be_matched(read):
    name = " Cafe\u0301\u00a0"
    assert read(f"name\n{name}\n").labels("name").names == [tidy_label(name)] == ["Café"]
