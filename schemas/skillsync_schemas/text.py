"""Small text helpers."""

import re
import unicodedata
from typing import Literal

from skillsync_schemas import NO_VERSION
from skillsync_schemas.errors import Invalid

# Combining marks are no word characters, except for these two half-width ones.
_POSSIBLE_MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){100}")
_GRAPHEME_JOINER = "\u034f"


def with_version(package: str, version: str) -> str:
    """A package and its version as a message names them. One that declares no version has only its name."""
    return package if version == NO_VERSION else f"{package} {version}"


def decode(data: bytes, file: str) -> str:
    """A file's UTF-8 text without a byte-order mark. An error names the file and line."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Invalid(
            f"{file}:{line}: the text is not UTF-8", hint="save the file as UTF-8", code="not-utf8"
        ) from None
    if "\r" in text.strip() and "\n" not in text.strip():
        message = f"{file}:1: its lines end in CR alone, which agents read as one long line"
        raise Invalid(message, hint="save it with LF or CRLF line endings", code="bad-line-endings")
    return text


def is_binary(data: bytes) -> bool:
    """Whether the data is binary by git's rule, so that we agree with git on which files have line endings."""
    return b"\0" in data[:8000]


def newline_of(text: str) -> str:
    """The line ending of the text's first line."""
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, width: int) -> str:
    text = one_line(text)
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def count(number: int, noun: str) -> str:
    """A number with its noun, as in "1 file" or "2 files"."""
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def estimate_tokens(text: str) -> int:
    """Roughly how many tokens a text has: one for four ASCII characters, and one for any other character."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain // 4) + len(text) - plain


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


class LineCounter:
    """`line_at` for many offsets in one text. It counts from the previous offset, not from the start."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = 0
        self._line = 1

    def line_at(self, offset: int) -> int:
        self._line += self._text.count("\n", self._offset, offset) - self._text.count(
            "\n", offset, self._offset
        )
        self._offset = offset
        return self._line


def normalize(form: Literal["NFKC", "NFKD"], text: str) -> str:
    """Unicode normalisation, with long runs of combining marks split, since sorting one takes quadratic time."""
    if text.isascii():
        return text
    return unicodedata.normalize(form, _POSSIBLE_MARKS.sub(rf"\g<0>{_GRAPHEME_JOINER}", text))


def escape_invisible(text: str) -> str:
    """The text with its invisible characters written as `<U+200B>`. The joiners in emoji are left."""
    unseen = "[\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e01ef]|(?<=[ -~])[\u200c\u200d]"
    return re.sub(unseen, lambda found: f"<U+{ord(found[0]):04X}>", text)
