"""A cell's shape is the cell with its digits made alike. A million cells may have only ten shapes."""

from collections.abc import Collection

# Zero stays, because 0,125 cannot be a hundred and twenty-five.
_DIGITS_TO_ONE = str.maketrans("23456789", "1" * 8)


def shapes_of(cells: Collection[str]) -> list[str]:
    # No cell holds a NUL: a file with one is refused as binary.
    return "\0".join(cells).translate(_DIGITS_TO_ONE).split("\0") if len(cells) else []
