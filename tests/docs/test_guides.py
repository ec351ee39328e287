"""The guides' commands work, and print what the pages show."""

import pytest

from tests.support.manual import Reader, Step, steps_of
from tests.support.windows import IS_WINDOWS

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(IS_WINDOWS, reason="the guides are written for a POSIX shell"),
]


def test_the_tutorial(tmp_path):
    with Reader(tmp_path, {"/tmp/shop": tmp_path / "shop"}) as reader:
        reader.follow("docs/tutorial.md")


def test_the_rollout_guide(tmp_path):
    with Reader(tmp_path) as reader:
        reader.follow("docs/rollout.md")


def test_a_page_is_split_into_steps():
    page = (
        "```sh\ncd x\n```\n```toml\na = 1\n```\n```sh not-run\nmake\n```\n"
        "```console colleague\n$ ls\na\n\nb\n$ false  # exits with 1\n```\n"
    )
    assert list(steps_of(page)) == [
        Step("reader", "cd x\n"),
        Step("colleague", "ls", "a\n\nb\n"),
        Step("colleague", "false  # exits with 1", "", 1),
    ]


@pytest.mark.parametrize(
    "step",
    [Step("reader", "echo one", "two\n"), Step("reader", "false\ntrue\n"), Step("reader", "skillsync pull")],
)
def test_other_output_or_a_failed_command_fails_the_page(tmp_path, step):
    with Reader(tmp_path) as reader, pytest.raises(AssertionError, match="exited with"):
        reader.take(step)
