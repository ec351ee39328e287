"""Syntax colours, as classes that the stylesheet fills in."""

import re

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.util import ClassNotFound

MAX_COLOURED_CHARACTERS = 100_000
_FRONTMATTER = re.compile(r"---\n.*?\n---\n", re.DOTALL)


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
    text, header = text.replace("\r\n", "\n"), Markup()
    if found := _FRONTMATTER.match(text):  # Markdown would take its last line for a heading
        text, header = text[found.end() :], _coloured(found[0], get_lexer_by_name("yaml"))
    # Pygments closes its spans at the end of each line.
    return (header + _coloured(text, lexer)).removesuffix("\n").split("\n")
