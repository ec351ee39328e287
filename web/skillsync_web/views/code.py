"""Syntax colours, as classes that the stylesheet fills in."""

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.util import ClassNotFound

MAX_COLOURED_CHARACTERS = 100_000


def _coloured(text: str, lexer: Lexer | None) -> Markup:
    if lexer is None or len(text) > MAX_COLOURED_CHARACTERS:
        return escape(text)
    return Markup(highlight(text, lexer, HtmlFormatter(nowrap=True)))


def fenced_code(text: str, language: str) -> Markup:
    try:
        return _coloured(text, get_lexer_by_name(language, stripnl=False))
    except ClassNotFound:
        return _coloured(text, None)


def file_lines(text: str, path: str) -> list[Markup]:
    try:
        lexer = get_lexer_for_filename(path, stripnl=False)
    except ClassNotFound:
        lexer = None
    # Pygments closes its spans at the end of each line.
    return _coloured(text.replace("\r\n", "\n"), lexer).removesuffix("\n").split("\n")
