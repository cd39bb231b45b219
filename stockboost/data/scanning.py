"""Questions about a whole file's bytes, answered several times as fast as `bytes` answers them."""

from collections.abc import Iterator

import numpy as np

_BLOCK = 2**18  # fits the processor's cache


def count(content: bytes, character: str) -> int:
    return int(sum(np.count_nonzero(block[1:] == ord(character)) for block in _blocks(content)))


def has_indented_cell(content: bytes, separator: str) -> bool:
    """Whether a space follows a separator or begins a line."""
    return b" " in content and any(
        ((block[1:] == ord(" ")) & ((block[:-1] == ord(separator)) | (block[:-1] == ord("\n")))).any()
        for block in _blocks(content)
    )


def _blocks(content: bytes) -> Iterator[np.ndarray]:
    """Each block is led by the byte before it, and the first by a line feed."""
    codes = np.frombuffer(content, np.uint8)
    yield np.frombuffer(b"\n" + content[:_BLOCK], np.uint8)
    for start in range(_BLOCK, len(codes), _BLOCK):
        yield codes[start - 1 : start + _BLOCK]
