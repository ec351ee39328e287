"""Generated text against the parsers that we wrote. Each may refuse it, but not crash, stall or fill the memory."""

import json
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillsync.managed_files import open_shared
from skillsync.managed_files.block import Block, as_section
from skillsync_core import frontmatter, jsonc
from skillsync_core.adapters.base import Address, canonical_json
from skillsync_core.adapters.mdc import mdc
from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_core.authoring.lint import lint
from skillsync_core.scanning.scanner import scan
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.versions import check_range, satisfies
from tests.support.server import as_files

pytestmark = [pytest.mark.fuzz, pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")]
fuzzed = settings(max_examples=2_000)

MAX_CPU_SECONDS = 3
MAX_ADDED_BYTES = 200 << 20
LONG_RUN = 50_000


@contextmanager
def capped():
    """Fails on anything but a refusal. The time is the processor's, so a busy machine makes no difference."""
    import resource

    def stalled(*_):
        pytest.fail(f"it took over {MAX_CPU_SECONDS} s of CPU")

    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    handler = signal.signal(signal.SIGPROF, stalled)
    resource.setrlimit(resource.RLIMIT_AS, (used + MAX_ADDED_BYTES, limits[1]))
    signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
    try:
        with suppress(SkillsyncError):
            yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, limits)
        signal.signal(signal.SIGPROF, handler)


def texts(*words):
    """A format's own words among any characters, at times with a few of them repeated into a long run."""
    piece = (
        st.sampled_from(words)
        | st.sampled_from([*words, " ", "\n", "\r\n", "\t"])
        | st.characters(codec="utf-8")
    )
    short = st.lists(piece, max_size=12).map("".join)
    run = (
        st.lists(piece, min_size=1, max_size=3)
        .map("".join)
        .map(lambda unit: unit * (LONG_RUN // len(unit.encode())))
    )
    return st.tuples(short, short | short.map(str.strip) | run, short).map("".join)


def headers(*keys):
    value = texts(
        *"\"'[]{}(),:#&*!|>?-\\a",
        ": ",
        "- ",
        "\n  ",
        "\n  a: ",
        "\na: ",
        "---",
        "**/*.{a,b}",
        "\\ud800",
        "true",
    )
    entries = st.lists(st.tuples(st.sampled_from(keys), value), max_size=3, unique_by=lambda entry: entry[0])
    return entries.map(lambda pairs: "---\n" + "".join(f"{key}: {value}\n" for key, value in pairs) + "---\n")


@fuzzed
@given(
    st.just("") | texts("<!--", "-->", "\ufeff", "---"),
    headers("name", "description", "metadata", "allowed-tools", "tags", "version"),
)
def test_frontmatter(preamble, header):
    with capped():
        draft = build_draft(
            AuthoredFiles("demo", as_files({"SKILL.md": f"{preamble}{header}Text.\n"})), "team"
        )
        lint(draft)
        scan(draft.package)
        assert draft.package.document.text_of("name") == draft.package.name.removeprefix("team/")


@pytest.mark.parametrize("opening", ["", "description: ", 'description: "', "globs: {", "tools:\n  a: b: c"])
@pytest.mark.parametrize("unit", [*"a \t\n,[{'-", "a(", "\na: b", "\n- a", "\u0301\u0316"])
def test_a_long_run_at_each_place_in_frontmatter(opening, unit):
    """Random text seldom puts a run exactly where a pattern backtracks."""
    text = f"---\n{opening}{unit * (LONG_RUN // len(unit.encode()))}a\n---\nText.\n"
    with capped():
        lint(build_draft(AuthoredFiles.of_file("demo.mdc", text.encode()), "team"))


@fuzzed
@given(headers("description", "globs", "alwaysApply"))
def test_mdc(header):
    with capped():
        draft = build_draft(AuthoredFiles.of_file("demo.mdc", f"{header}Text.\n".encode()), "team")
        lint(draft)
        (written,) = mdc("demo.mdc", draft.package.rule, draft.package.description, "Text.\n").files.values()
        assert frontmatter.parse(written.data.decode(), "demo.mdc").body == "Text.\n"


JSON_TEXTS = texts(
    *'{}[],:"\\1', '"a"', '"a":', "//", "/*", "*/", "null", "1e999", '"\\ud800"', "\ufeff", "[1],"
)
JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["servers", "demo", "a"]), inner),
    max_leaves=8,
).map(json.dumps)
JSON_FRAMES = st.sampled_from(
    ["@", '{"a": @}', '{"servers": {"demo": @}}', '{"servers": {/*@*/}}', '{"a": [@],}']
)


@fuzzed
@given(JSON_FRAMES, JSON_TEXTS | JSON_VALUES)
def test_json_with_comments(frame, inside):
    text = frame.replace("@", inside)
    section = str(Address("json", "servers", "demo"))
    entry = canonical_json({"command": "x"})
    with capped():
        file = open_shared(text.encode(), "file.json", section)
        file.section(section)
        added = file.with_sections({section: entry}, {})
        assert open_shared(added, "file.json", section).section(section) == entry
        removed = open_shared(added, "file.json", section).with_sections({section: None}, {})
        assert open_shared(removed, "file.json", section).section(section) is None


@fuzzed
@given(JSON_VALUES)
def test_plain_json_is_read_alike_with_and_without_a_comment(text):
    def places(node):
        return (
            node.lead,
            node.start,
            node.end,
            node.value,
            {key: places(each) for key, each in node.children.items()},
        )

    with capped():
        assert places(jsonc.parse(f"[{text},    1]")) == places(jsonc.parse(f"[{text},/**/1]"))


MARKERS = [f"\n<!-- skillsync:{word} -->\n" for word in ("begin", "end", "package team/a", "package team/b")]
BLOCK_TEXTS = texts(*MARKERS, "# skillsync:", "begin", "\n```", "\n~~~", "`", "\ufeff", "a").map(str.encode)


@fuzzed
@given(BLOCK_TEXTS, BLOCK_TEXTS)
def test_managed_block(data, text):
    with capped():
        block = Block.parse(data, "AGENTS.md")
        added = Block.parse(block.with_sections({"team/new": as_section(text)}), "AGENTS.md")
        assert added.section("team/new") is not None
        if block.sections is None:
            assert added.with_sections({"team/new": None}) == data


@fuzzed
@given(texts(*"019.xX*^~<>=v-+,", "||", " - ", "1.2.3", "-rc.1", ">=1 ", "latest"))
def test_ranges(text):
    with capped():
        stored = check_range(text)
        for version in ("0.0.0", "1.2.3", "1.2.3-rc.1"):
            assert satisfies(version, stored) == satisfies(version, text)
