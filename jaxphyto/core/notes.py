"""Notes that count something, so that those on the blocks of a grid add up to one on the whole."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Self


class Counted(str):
    """`template` filled in, or "" if there is nothing to count.

    It may name `name`, `count`, `total`, and `causes`, which lists those counts that are not zero.
    """

    parts: tuple[str, int, int, Counter, str]

    def __new__(
        cls,
        template: str,
        count: int = 0,
        total: int = 0,
        causes: Mapping[str, int] | None = None,
        name: str = "",
    ) -> Self:
        causes = Counter(causes)
        listing = ", ".join(f"{cause} ({times:,})" for cause, times in causes.items() if times)
        text = template.format(name=name, count=f"{count:,}", total=f"{total:,}", causes=listing)
        note = super().__new__(cls, text if count or listing else "")
        note.parts = template, count, total, causes, name
        return note

    def __reduce__(self) -> tuple:
        return type(self), self.parts

    def plus(self, other: Self) -> Self:
        template, count, total, causes, name = self.parts
        summed = causes.copy()
        summed.update(other.parts[3])
        return type(self)(template, count + other.parts[1], total + other.parts[2], summed, name)


def summed(notes: Iterable[str]) -> list[str]:
    """Each note once, in plain text, with the counts of like ones added."""
    kinds: dict[object, str] = {}
    for note in notes:
        kind = note.parts[::4] if isinstance(note, Counted) else note
        earlier = kinds.get(kind)
        if isinstance(earlier, Counted) and isinstance(note, Counted):
            note = earlier.plus(note)
        kinds[kind] = note
    return [str(note) for note in kinds.values() if note]
