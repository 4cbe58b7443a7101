"""Pairs of items that ask the same thing, going by their words or by their answers."""

import re
from collections.abc import Sequence

import numpy as np
import scipy

from cutline.engine.arrays import Floats, Rows
from cutline.engine.calibration.posterior import Matrix, Sheets

_SAME_WORDS = 0.8  # the share of their word pairs that two items have in common
_SAME_ANSWERS = 0.7  # the correlation of their answers, beyond what ability explains
_FEWEST_IN_COMMON = 15
_ROWS_AT_ONCE = 500


def worded_alike(texts: Sequence[str]) -> dict[int, int]:
    """Each item's closest match, where it has one."""
    pairs: dict[tuple[str, str], int] = {}
    cells = []
    for row, text in enumerate(texts):
        words = re.findall(r"\w+|[^\w\s.,;:?!'\"]", text.casefold())
        cells += [
            (row, pairs.setdefault(pair, len(pairs)))
            for pair in set(zip(["", *words], words, strict=False))
        ]
    if not cells:
        return {}
    holds = scipy.sparse.csr_array(
        (np.ones(len(cells)), np.array(cells).T), shape=(len(texts), len(pairs))
    )
    sizes = holds.sum(axis=1)
    found: dict[int, int] = {}
    for start in range(0, len(texts), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        common = (holds[rows] @ holds.T).toarray()
        likeness = common / np.maximum(sizes[rows, None] + sizes - common, 1)
        found |= _closest(likeness, start, _SAME_WORDS)
    return found


def answered_alike(sheets: Sheets, chance: Sequence[Floats]) -> dict[int, int]:
    """The same by Yen's Q3. `chance` is the share of each item that its people should earn."""
    shares = [sheets.shares_on(item) for item in range(len(chance))]
    residuals = sheets.table([own - due for own, due in zip(shares, chance, strict=True)])
    asked, share = sheets.table([np.ones(len(own)) for own in shares]), sheets.table(shares)
    squares, wrong = residuals**2, asked - share
    found: dict[int, int] = {}
    for start in range(0, len(chance), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        scale = _products(squares, rows, asked) * _products(asked, rows, squares)
        likeness = _products(residuals, rows, residuals) / np.sqrt(scale + 1e-12)
        np.fill_diagonal(likeness[:, start:], 0)
        # Two easy items that the same few people missed agree by luck.
        alike = start + np.flatnonzero(likeness.max(axis=1) >= _SAME_ANSWERS)
        in_common = np.minimum(_products(share, alike, share), _products(wrong, alike, wrong))
        likeness[alike - start] *= in_common >= _FEWEST_IN_COMMON
        found |= _closest(likeness, start, _SAME_ANSWERS)
    return found


def _products(first: Matrix, items: Rows, second: Matrix) -> Floats:
    """These items × all items: the sum over examinees."""
    found = (second.T @ first[:, items]).T
    return found if isinstance(found, np.ndarray) else found.toarray()


def _closest(likeness: Floats, start: int, least: float) -> dict[int, int]:
    np.fill_diagonal(likeness[:, start:], 0)
    return {
        start + int(row): int(likeness[row].argmax())
        for row in np.flatnonzero(likeness.max(axis=1) >= least)
    }
