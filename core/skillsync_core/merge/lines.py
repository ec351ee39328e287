"""A three-way merge of lines.

Unlike git, it merges changes to neighbouring lines, because in a skill those are mostly separate items of a list.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic

from skillsync_core.diffs import MAX_DIFF_LINES, Line, LineMatcher


@dataclass(frozen=True)
class Overlap(Generic[Line]):
    """Lines that both sides changed, differently."""

    mine: list[Line]
    theirs: list[Line]
    whole: tuple[list[Line], ...] = field(default=(), compare=False, repr=False)
    """The passage in the base, mine and theirs, with the lines around it that both changed alike."""


@dataclass(frozen=True, order=True)
class _Hunk(Generic[Line]):
    """One side's replacement for the base's lines from `start` to `end`."""

    start: int
    end: int
    lines: list[Line]
    is_mine: bool


def merge_lines(base: list[Line], mine: list[Line], theirs: list[Line]) -> Iterator[Line | Overlap[Line]]:
    """The merged lines in order, with an overlap wherever a person has to choose."""
    done = 0
    for group in _groups(sorted([*_hunks(base, mine, True), *_hunks(base, theirs, False)])):
        start = group[0].start
        end = max(hunk.end for hunk in group)
        yield from base[done:start]
        done = end
        my_lines = _applied(base, start, end, [hunk for hunk in group if hunk.is_mine])
        their_lines = _applied(base, start, end, [hunk for hunk in group if not hunk.is_mine])
        if their_lines in (my_lines, base[start:end]):
            yield from my_lines
        elif my_lines == base[start:end]:
            yield from their_lines
        else:
            head, tail = _shared_ends(my_lines, their_lines)
            differing = (lines[head : len(lines) - tail] for lines in (my_lines, their_lines))
            yield from my_lines[:head]
            yield Overlap(next(differing), next(differing), (base[start:end], my_lines, their_lines))
            yield from my_lines[len(my_lines) - tail :]
    yield from base[done:]


def _hunks(base: list[Line], side: list[Line], is_mine: bool) -> Iterator[_Hunk[Line]]:
    if max(len(base), len(side)) > MAX_DIFF_LINES:  # all from the first change to the last then counts as one
        head, tail = _shared_ends(base, side)
        if base != side:
            yield _Hunk(head, len(base) - tail, side[head : len(side) - tail], is_mine)
        return
    for tag, start, end, side_start, side_end in LineMatcher(base, side).get_opcodes():
        if tag != "equal":
            yield _Hunk(start, end, side[side_start:side_end], is_mine)


def _groups(hunks: list[_Hunk[Line]]) -> list[list[_Hunk[Line]]]:
    """The sorted hunks, with those together that overlap.

    Changes to neighbouring lines are independent. An insertion that touches another change is not, since
    their order is open and both may add the same line.
    """
    groups: list[list[_Hunk[Line]]] = []
    end = -1
    ends_in_insertion = False
    for hunk in hunks:
        is_insertion = hunk.start == hunk.end
        if hunk.start < end or (hunk.start == end and (is_insertion or ends_in_insertion)):
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
        if hunk.end >= end:
            end = hunk.end
            ends_in_insertion = is_insertion
    return groups


def _applied(base: list[Line], start: int, end: int, hunks: list[_Hunk[Line]]) -> list[Line]:
    """The base's lines from `start` to `end`, with one side's hunks applied."""
    lines: list[Line] = []
    for hunk in hunks:
        lines += [*base[start : hunk.start], *hunk.lines]
        start = hunk.end
    return lines + base[start:end]


def _shared_ends(one: list[Line], other: list[Line]) -> tuple[int, int]:
    """How many lines at the start, and how many more at the end, are the same in both."""
    length = min(len(one), len(other))
    head = next((index for index in range(length) if one[index] != other[index]), length)
    return head, next(
        (index for index in range(length - head) if one[~index] != other[~index]), length - head
    )
