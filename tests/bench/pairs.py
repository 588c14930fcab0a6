"""Prints the nanoseconds of a marked block or call in the best batch: pairs.py with|call|empty."""

import contextlib
import sys
import timeit

from regionstat import region

ROUNDS = 20000
STATEMENTS = {
    "with": "with region('work'): pass",
    "call": "work()",
    "empty": "with nullcontext('work'): pass",
}


@region("work")
def work() -> None:
    pass


with region("start"):
    names = {"region": region, "work": work, "nullcontext": contextlib.nullcontext}
print(min(timeit.repeat(STATEMENTS[sys.argv[1]], number=ROUNDS, globals=names)) / ROUNDS * 1e9)
