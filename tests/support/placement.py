"""A bank whose questions have levels."""

CEFR = ("A1", "A2", "B1", "B2", "C1")


def labelled_csv(levels=CEFR, each=6, column="level"):
    """Question `Q2-0` is the first at the third level."""
    rows = [
        f"Q{k}-{n},What is {100 * k + n} + 1?,{100 * k + n + 1},x,y,z,A,yes,{level}"
        for k, level in enumerate(levels)
        for n in range(each)
    ]
    return "\n".join([f"item,question,A,B,C,D,answer,shuffle,{column}", *rows])


def knows_up_to(level):
    return lambda name: int(name[1]) <= level
