"""Zips made on other systems."""

import io
import stat
import unicodedata
import zipfile

import pytest

from skillsync_core.reading.uploads import authored_files_from_bytes
from skillsync_core.reading.zips import read_zip
from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.archive import unpack

pytestmark = pytest.mark.quick


class RawName(zipfile.ZipInfo):
    """A member whose name is written as these bytes, with no UTF-8 flag."""

    def _encodeFilenameFlags(self):
        return self.raw, self.flag_bits


def zipped(files, encoding="utf-8", **attributes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            member = RawName(name)
            member.raw = name.encode(encoding)
            for key, value in {"create_system": 0, **attributes}.items():
                setattr(member, key, value)
            archive.writestr(member, text)
    return buffer.getvalue()


def test_a_zip_from_windows_is_read_and_is_still_no_published_archive():
    data = zipped(
        {
            "knots\\": "",
            "knots\\SKILL.md": "Tie.",
            ".\\knots\\bin\\a.sh": "#!/bin/sh",
            "knots\\.git\\HEAD": "",
        }
    )
    authored = authored_files_from_bytes("download.zip", data)
    assert authored.name == "knots"
    assert {path: file.executable for path, file in authored.files.items()} == {
        "SKILL.md": False,
        "bin/a.sh": True,
    }
    with pytest.raises(Invalid):
        unpack(data)


def test_a_name_in_utf_8_needs_no_flag():
    assert list(read_zip(zipped({"参考/说明.md": ""}))) == ["参考/说明.md"]


@pytest.mark.parametrize(("encoding", "name"), [("gbk", "说明.md"), ("cp437", "Größe.md")])
def test_a_name_in_another_encoding_is_refused_with_the_way_out(encoding, name):
    with pytest.raises(Invalid, match="is not UTF-8") as refusal:
        read_zip(zipped({"SKILL.md": f"See {name}", name: ""}, encoding))
    assert "zip it again with UTF-8 names" in refusal.value.hint


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_name_from_macos_is_spelled_as_the_text_links_to_it(form):
    linked = unicodedata.normalize(form, "café.md")
    assert linked in read_zip(zipped({"SKILL.md": f"[a]({linked})", "cafe\u0301.md": ""}))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (zipped({"a\\..\\..\\b": ""}), "leaves the package"),
        (zipped({"\\b": ""}), "leaves the package"),
        (zipped({"C:\\b": ""}), "Windows forbids"),
        (zipped({"a\0b": ""}), "Windows forbids"),
        (zipped({"a\\b": "", "a/b": ""}), "clash"),
        (zipped({"é": "", "e\u0301": ""}), "clash"),
        (zipped({"a": "b"}, external_attr=stat.S_IFLNK << 16), "is a link"),
        (b"no zip", "not a readable zip"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_is_refused_with_its_cause(data, message):
    with pytest.raises(Invalid, match=message):
        read_zip(data)
