"""One integer for each testlet that says how well it would do as the next.

Testlets are ordered by the constraints that they meet, strongest first, and then by the selection
rule's score. Trick "packed keys": all of that is written into one 32-bit number,

    bit 31 OPEN | 30 NEW_DIMENSION | 29 UNSEEN | 28 ON_TOPIC | 27 ELIGIBLE | 26 to 0 the score

so the largest key is the best testlet among those that break the least, and a constraint is
relaxed exactly when nothing meets it. That replaces a sort on six columns.
"""

import numpy as np

from cutline.engine.arrays import Floats, Ints, Keys

SCORE_BITS = 27
OPEN = np.uint32(1 << 31)  # not given yet, no enemy of a given item, and short enough
NEW_DIMENSION = np.uint32(1 << 30)  # measures a dimension that has not been asked about
UNSEEN = np.uint32(1 << 29)  # not shown in an earlier attempt
ON_TOPIC = np.uint32(1 << 28)  # has an item of the topic that is furthest behind
ELIGIBLE = np.uint32(1 << 27)  # let through by the exposure cap, in this attempt
CONSTRAINTS = OPEN | NEW_DIMENSION | UNSEEN | ON_TOPIC | ELIGIBLE


def keys_from(scores: Floats, met: Keys) -> Keys:
    """Overwrite single-precision `scores`, none negative, with keys. Examinees × testlets.

    The bits of such floats, read as integers, sort as the floats do. Their sign bit is 0, so
    dropping the lowest four leaves 27. That rounds to about six digits, and so makes a tie of
    scores that differ only by rounding error.
    """
    keys: Keys = scores.view(np.uint32)
    keys >>= 31 - SCORE_BITS
    keys |= met
    return keys


def draw_among_best(keys: Keys, count: int, draws: Floats | float) -> tuple[Ints, Keys]:
    """For each row, the column and value of one of its `count` largest keys, by a uniform draw.

    Only those that meet what the best does take part. They stand in the order of `best`.
    Trick "values first": the key is drawn, and only then is its column looked for.
    """
    if count == 1:
        columns = keys.argmax(axis=1)
        return columns, keys[np.arange(len(keys)), columns]
    width = keys.shape[1]
    ordered, first = keys.copy(), max(width - count, 0)
    ordered.partition(first)
    leading = ordered[:, first:]
    leading.sort()  # the best is last
    candidates = np.add.reduce(leading >= leading[:, -1:] & CONSTRAINTS, axis=1)
    places = (draws * candidates).astype(int)
    row_starts = np.arange(0, keys.size, width)
    drawn = ordered.take(row_starts + (width - 1) - places)
    found = (keys == drawn[:, None]).ravel().nonzero()[0]
    if len(found) > len(keys):  # equal keys take their places from left to right
        among_equals = places - (leading > drawn[:, None]).sum(axis=1)
        found = found[found.searchsorted(row_starts) + among_equals]
    return found - row_starts, drawn


def best(keys: Keys, count: int) -> tuple[Ints, Keys]:
    """The columns and values of each row's `count` largest keys, best first.

    A tie goes to the earlier column. Trick "sorting pairs": numpy has no stable partial sort, so
    each inverted key is stored beside its column and the two are read as one 64-bit number. Those
    all differ, and the smallest are the largest keys in the earliest columns.
    """
    width = keys.shape[1]
    pairs = np.empty((len(keys), width, 2), "<u4")  # little-endian: the second is the high half
    pairs[:, :, 0], pairs[:, :, 1] = np.arange(width, dtype=np.uint32), ~keys
    packed = pairs.view("<u8")[:, :, 0]
    if count < width:
        packed.partition(count, axis=1)
    packed[:, :count].sort(axis=1)
    return pairs[:, :count, 0].astype(int), ~pairs[:, :count, 1]
