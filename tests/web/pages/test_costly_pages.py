"""What a page shows in place of content that would cost too much."""

import pytest

from skillsync_web.views import code, diffs
from skillsync_web.views.colouring import Colourer, Snippet
from skillsync_web.views.markdown import render_markdown
from tests.support import costly
from tests.support.server import as_files

NOTICE = "too costly to render, so its source is shown"


def render(text):
    return render_markdown(text, "SKILL.md", lambda *_: None)


@pytest.mark.parametrize(
    "text",
    [
        costly.sparse_tables(15_000),
        costly.repeated_reference(42_000),
        costly.repeated_reference(42_000).replace("[a] ", "![a] "),
        f"[a]: b '{'title ' * 3_000}'\n\n" + "[a] " * 1_000,
        "|a" * 50_000 + "\n" + "|-" * 50_000,
        "[" * 100_000,
        "a" + "*" * 100_000,
    ],
    ids=["tables", "links", "images", "titles", "columns", "brackets", "emphasis"],
)
def test_costly_markdown_is_shown_as_escaped_source(text):
    html = render(f"<script>\n\n{text}")
    assert NOTICE in html
    assert "&lt;script&gt;" in html
    assert len(html) < 2 * len(text)


def test_a_visitor_gets_the_notice(server):
    package = f"{server.namespace('public')}/tables"
    server.skill(package, costly.sparse_tables(15_000))
    page = server.page(f"/{package}").data.decode()
    assert NOTICE in page
    assert len(page) < 100_000


@pytest.mark.parametrize(
    "picture",
    [
        costly.inline_picture(5_000_000),
        costly.inline_picture(100_000).replace("A diagram", ""),
        "![A diagram][a]\n\n[a]: data:image/png;base64," + "QUJD" * 200_000,
        '<img src="data:image/png;base64,' + ("QUJD" * 19 + "\n") * 9_000 + 'QQ==">',
        "![A diagram](data:image/svg+xml," + "%3Cg%2F%3E" * 90_000 + ")",
    ],
    ids=["inline", "unnamed", "reference", "wrapped", "svg"],
)
def test_embedded_data_is_left_out_under_a_notice_and_the_text_after_it_stays(picture):
    html = render(f"Before.\n\n{picture}\n\nAfter.\n")
    assert html.startswith('<p class="notice">The data of 1 embedded file is left out')
    assert "<p>Before.</p>" in html
    assert "<p>After.</p>" in html
    assert len(html) < 1_000


def test_a_short_data_uri_is_shown_whole():
    assert render("`data:text/plain;base64,QUJD`") == "<p><code>data:text/plain;base64,QUJD</code></p>\n"


def test_a_text_that_is_cut_says_so_at_the_top():
    assert render("word " * 200_000).startswith('<p class="notice">Only the first 500,000 characters')


def test_a_long_table_and_a_common_reference_are_rendered(monkeypatch):
    monkeypatch.setattr("skillsync_web.views.budget.MAX_SECONDS", 60)  # the limit on steps is under test
    html = render("[a]: https://example.com\n\n|a|b|c|\n|-|-|-|\n" + "|one|[a]|three|\n" * 500)
    assert html.count('<a href="https://example.com"') == 500


def test_each_fenced_block_gets_its_own_colours():
    html = render(
        "```nothing\n<b>\n```\n\n    indented\n\n> ```python title\n> pass\n> ```\n\n```\nplain\n```\n"
    )
    assert "<code>&lt;b&gt;\n</code>" in html
    assert '<code><span class="k">pass</span>\n</code>' in html
    assert "<code>plain\n</code>" in html


def test_code_that_stalls_its_lexer_loses_only_its_own_pages_colours():
    colourer = Colourer()
    quick = Snippet("pass", "python")
    html = '<span class="k">pass</span>\n'
    assert colourer.html([quick, Snippet("a " * 500_000, "java"), quick]) == [html, None, None]
    assert colourer.html([quick]) == [html]


def test_a_file_of_very_many_lines_is_shown_whole_in_a_bounded_number_of_rows():
    lines = code.file_lines("\n" * 200_000 + "<last>", "notes.txt")
    assert len(lines) == code.MAX_NUMBERED_LINES + 1
    assert "too many lines to number" in lines[-1]
    assert lines[-1].endswith("&lt;last&gt;")


def test_a_diff_lists_the_files_that_do_not_fit():
    changes = diffs.compare({}, as_files({f"{number}.txt": "line\n" * 9_000 for number in range(30)}))
    assert [bool(rows) for _, rows in changes] == [True] * 2 + [False] * 28
    assert all("too costly to show" in file.remark for file, _ in changes[2:])
