"""Known work in regions that end by return and by exception, in several threads."""

import mmap
import threading
from typing import Iterator

from regionstat import region, region_add


@region("touch")
def touch(pages: int) -> int:
    """One fault a page."""
    with mmap.mmap(-1, pages * mmap.PAGESIZE, mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_NOHUGEPAGE)
        for page in range(pages):
            memory[page * mmap.PAGESIZE] = 1
    region_add("pages", pages)
    region_add("größe", 0.25)
    return pages


@region("fails")
def fail() -> None:
    raise KeyError("kept")


def count() -> Iterator[int]:
    yield 1


with region("größe"):
    print(touch(pages=2000), touch.__name__, touch.__doc__)

try:
    with region("around"):
        fail()
except KeyError as error:
    print(error)

for pages in 4000, 6000:
    threading.Thread(target=touch, args=[pages]).start()

try:
    region("count")(count)
except TypeError:
    print("refused")
