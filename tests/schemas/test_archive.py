import io
import stat
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillsync_schemas.errors import SkillsyncError, TooLarge
from skillsync_schemas.formats.archive import File, content_digest, pack, unpack
from skillsync_schemas.paths import check_paths

pytestmark = [pytest.mark.quick, pytest.mark.windows]

FILES = {"SKILL.md": File(b"text\n"), "scripts/run.sh": File(b"#!/bin/sh\n", executable=True)}


def zip_of(*members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return buffer.getvalue()


def test_the_digest_never_changes_because_locks_hold_it():
    assert content_digest(FILES) == "sha256:1dcfc3fa3cf088bc2365ff15dcf365f12092a2942239599a1a1e3ba5893e1434"


def test_packing_ignores_order():
    assert pack(FILES) == pack(dict(reversed(FILES.items())))


def test_the_executable_bit_is_part_of_the_identity():
    assert content_digest(FILES) != content_digest(FILES | {"scripts/run.sh": File(b"#!/bin/sh\n")})


@given(
    st.dictionaries(
        st.from_regex(r"(dé/)?[f-h中]{1,5}\.md", fullmatch=True), st.builds(File, st.binary(), st.booleans())
    )
)
def test_files_survive_the_archive(files):
    assert unpack(pack(files)) == files


@given(st.lists(st.tuples(st.integers(0, len(pack(FILES)) - 1), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_archive_is_refused_or_has_the_right_bytes(damage):
    data = bytearray(pack(FILES))
    for position, value in damage:
        data[position] = value
    try:
        files = unpack(bytes(data))
    except SkillsyncError:
        return
    assert all(file.data == FILES[path].data for path, file in files.items())


@pytest.mark.parametrize(
    "paths",
    [
        ["../x"],
        ["a/../../x"],
        ["/etc/x"],
        ["..\\x"],
        ["C:/x"],
        ["C:x"],
        ["\\\\host\\share\\x"],
        ["a.txt:stream"],
        ["NUL"],
        ["docs/com1.txt"],
        ["name."],
        ["name /x"],
        ["a//b"],
        [".GIT/config"],
        ["line\nbreak"],
        ["x" * 201],
        ["d/" * 16 + "x"],
        ["README.md", "readme.md"],
        ["Docs/a", "docs/b"],
        ["a", "a/b"],
        ["caf\u00e9", "cafe\u0301"],
    ],
    ids=repr,
)
def test_paths_that_escape_or_are_not_portable_are_refused(paths):
    for attempt in (lambda: check_paths(paths), lambda: unpack(zip_of(*((path, b"") for path in paths)))):
        with pytest.raises(SkillsyncError) as caught:
            attempt()
        assert caught.value.code == "bad-path"


def test_links_are_refused():
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(SkillsyncError, match="is a link"):
        unpack(zip_of((link, "/etc/passwd")))


def test_limits_are_named():
    with pytest.raises(TooLarge, match="2,000 files"):
        unpack(zip_of(*((f"f{n}", b"") for n in range(2001))))
    with pytest.raises(TooLarge, match="50 MB"):
        unpack(zip_of(("big", bytes(51 << 20))))


def test_a_header_that_understates_its_size_is_caught():
    data = zip_of(("big", bytes(1 << 20))).replace((1 << 20).to_bytes(4, "little"), (5).to_bytes(4, "little"))
    with pytest.raises(SkillsyncError, match="not a readable zip"):
        unpack(data)
