"""Repeating the changes that were made to one text in a similar one."""

from skillsync_core.diffs import LineMatcher


def repeat_edits(original: bytes, edited: bytes, other: bytes) -> tuple[bytes, bool]:
    """`other` with the changes from `original` to `edited`, and whether it had the lines for all of them.

    A three-way merge would refuse a change that merely touches a line in which the two texts differ, as the
    first line of a rule touches each vendor's own header.
    """
    if other == original:
        return edited, True
    before, after, lines = (text.splitlines(keepends=True) for text in (original, edited, other))
    position: dict[int, int] = {}
    for tag, start, end, other_start, other_end in LineMatcher(before, lines).get_opcodes():
        if tag == "equal":
            position.update(zip(range(start, end), range(other_start, other_end), strict=True))
    is_complete = True
    for tag, start, end, new_start, new_end in reversed(LineMatcher(before, after).get_opcodes()):
        if tag == "equal":
            continue
        at = position.get(start)
        if start == end and start - 1 in position:  # an insertion can go by the line above it too
            at = position[start - 1] + 1
        if at is not None and all(position.get(start + n) == at + n for n in range(end - start)):
            lines[at : at + end - start] = after[new_start:new_end]
        else:
            is_complete = False
    return b"".join(lines), is_complete
