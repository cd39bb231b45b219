import pytest

from stockboost.data.scanning import count, has_indented_cell


@pytest.mark.parametrize("at", [0, 1, 2**18 - 1, 2**18, 2**18 + 1, 2**19 - 1])
def test_nothing_is_missed_or_seen_twice_where_blocks_meet(at):
    content = b"x" * at + b", \n" + b"x y" * 100
    assert [count(content, mark) for mark in ",\n"] == [1, 1]
    assert has_indented_cell(content, ",")
    assert not has_indented_cell(content, ";")
