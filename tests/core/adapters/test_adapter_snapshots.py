"""Every file and note that each built-in target gets for each kind of package, in a project and with --global."""

import pytest

from skillsync_core.adapters import ADAPTERS, render
from skillsync_core.adapters.base import Context
from skillsync_core.adapters.catalog import BUILT_IN, skill_folders
from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_schemas.formats.archive import File
from skillsync_schemas.formats.project import ProjectFile
from tests.support.server import as_files
from tests.support.snapshots import SNAPSHOTS, assert_snapshot

pytestmark = [pytest.mark.quick, pytest.mark.windows]

SCRIPT = File(b"#!/bin/sh\n", executable=True)
HOOKS = """
[[hooks]]
event = "SessionStart"
command = '"$PACKAGE_DIR/run.sh"'
[[hooks]]
event = "PreToolUse"
matcher = "Edit|Bash"
command = "make check"
timeout = 5
"""
SAMPLES = {
    "skill": {
        "SKILL.md": "---\nname: skill\ndescription: Reviews code.\nallowed-tools: Read\n---\nRun run.sh.\n",
        "run.sh": SCRIPT,
        "evals/evals.json": '{"evals": []}',
    },
    "always-rule": {"RULE.md": "---\ndescription: 'Style: short'\nalwaysApply: true\n---\nBe brief.\n"},
    "glob-rule": {"RULE.md": "---\ndescription: SQL style\nglobs: *.{sql,ddl}, db/**\n---\nName columns.\n"},
    "model-rule": {"RULE.md": "---\ndescription: For releases\nalwaysApply: false\n---\nTag it.\n"},
    "manual-rule": {"RULE.md": "---\ndescription: An audit\ntrigger: manual\n---\nCheck all.\n"},
    "agent": {
        "AGENT.md": "---\ndescription: Finds bugs.\ntools: Read, Grep\nmodel: sonnet\n---\nLook closely.\n"
    },
    "command": {
        "COMMAND.md": "---\ndescription: Fixes it.\nargument-hint: ISSUE\n---\nFix $ARGUMENTS, given !`git status`.\n"
    },
    "hook": {"skillpack.toml": HOOKS, "run.sh": SCRIPT},
    "local-mcp": {"skillpack.toml": '[mcp]\ncommand = "uvx"\nargs = ["demo"]\nenv = ["DEMO_TOKEN"]\n'},
    "remote-mcp": {
        "skillpack.toml": '[mcp]\nurl = "https://example.com/mcp"\nheaders = { Authorization = "Bearer ${TOKEN}" }\n'
    },
}
PACKAGES = [
    build_draft(AuthoredFiles(name, as_files(files)), "team").package for name, files in SAMPLES.items()
]
PROJECTS = {name: {"targets": [name]} for name in BUILT_IN} | {
    "cursor-native-skills": {"targets": ["cursor"], "cursor": {"skills": "native"}}
}


def rendered(package, project, *, is_global):
    """A heading and the content of each file, and a heading with no content for each note."""
    prefix = "~/" if is_global else ""
    name = package.name.removeprefix("team/")
    outputs, notes = render(package, Context(name, project, is_global, refer=lambda path: prefix + path))
    for output in outputs:
        for path, file in output.files.items():
            details = [output.shape, f"holds {output.holds}", output.section, "executable" * file.executable]
            location = f"{prefix}{output.path}/{path}".rstrip("/")
            yield f"{location} ({', '.join(filter(None, details))})", file.data.decode()
    yield from ((f"note: {note}", "") for note in notes)


def listing(project):
    """All of a project's files as text. Content that an earlier file has too is not repeated."""
    lines = []
    for package in PACKAGES:
        first_with = {}
        for is_global in (False, True):
            lines.append(f"\n## {package.name}{' --global' * is_global}\n")
            for heading, content in rendered(package, project, is_global=is_global):
                if content and content in first_with:
                    lines.append(f"{heading} = {first_with[content]}\n")
                else:
                    first_with[content] = heading.partition(" ")[0]
                    lines += [f"{heading}\n", *(f"  |{line}" for line in content.splitlines(keepends=True))]
    return "".join(lines).lstrip()


@pytest.mark.parametrize("name", PROJECTS)
def test_a_target_gets_the_same_files_as_before(name):
    assert_snapshot(f"adapters/{name}", listing(ProjectFile.read(PROJECTS[name])))


def test_targets_together_share_the_same_places_as_before():
    project = ProjectFile(targets=list(BUILT_IN))
    headings = [
        f"{heading}\n"
        for is_global in (False, True)
        for package in PACKAGES
        for heading, content in rendered(package, project, is_global=is_global)
        if content
    ]
    assert_snapshot("adapters/all-together", "".join(headings))


def test_each_target_that_takes_only_skills_gets_the_same_files_as_before():
    lines = []
    for name in skill_folders():
        lines.append(f"## {name}\n")
        for package in PACKAGES[:2]:
            for is_global in (False, True):
                files = rendered(package, ProjectFile(targets=[name]), is_global=is_global)
                lines += [f"{heading}\n" for heading, _ in files]
    assert_snapshot("adapters/skills-only", "".join(lines))


def test_the_same_files_have_the_same_digests_as_before():
    assert_snapshot("digests", "".join(f"{package.digest} {package.name}\n" for package in PACKAGES))


def test_every_kind_has_a_sample_and_every_snapshot_a_target():
    assert {package.kind for package in PACKAGES} == set(ADAPTERS)
    assert {path.stem for path in SNAPSHOTS.glob("adapters/*")} <= {*PROJECTS, "all-together", "skills-only"}
