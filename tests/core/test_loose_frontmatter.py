"""Frontmatter that is not quite YAML keeps its whole value, in the package and in the installed files."""

import pytest
import yaml

from skillsync_core.adapters import render
from skillsync_core.adapters.base import Context
from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_schemas.formats.project import ProjectFile

pytestmark = pytest.mark.quick


def draft_of(header, kind="skill", file="SKILL.md"):
    return build_draft(
        AuthoredFiles.of_file(file, f"---\n{header}\n---\nBody\n".encode(), kind, "demo"), "team"
    )


def installed(draft, target="claude"):
    outputs, _ = render(draft.package, Context("demo", ProjectFile(targets=[target])))
    return next(iter(outputs[0].files.values())).data.decode()


def as_yaml(text):
    return yaml.safe_load(text.split("---")[1])


@pytest.mark.parametrize("kind", ["skill", "agent", "command"])
@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Post to the #harbour channel", "Post to the #harbour channel"),
        ("#harbour posts", "#harbour posts"),
        ("Use the # sign in C#", "Use the # sign in C#"),
        ("Post to #harbour  # ask Ann", "Post to #harbour"),
        ("Post it. # ask Ann", "Post it."),
        ("Post it # TODO more", "Post it"),
        ("Post to\n  #harbour daily", "Post to #harbour daily"),
        ("Post to #harbour\n  and #dock", "Post to #harbour and #dock"),
        ("\n  Post to\n  the #harbour", "Post to the #harbour"),
        ("Use when: it rains\n  # a note\n# another", "Use when: it rains"),
        ("Post it.\nUse when: it rains", "Post it. Use when: it rains"),
        ('"Post to\n#harbour"\nmodel: opus', "Post to #harbour"),
        ("'It's #1' # a note", "It's #1"),
        (">\nPost to # it\nand more", "Post to # it and more"),
        ("!important Read this", "!important Read this"),
        ("&more of it", "&more of it"),
        (
            "Use it.\nExamples:\n<example>\nuser: hi\nuser: ho\n</example>\nmodel: opus",
            "Use it. Examples: <example> user: hi user: ho </example>",
        ),
    ],
)
def test_agents_read_the_whole_description(kind, typed, meant):
    draft = draft_of(f"name: demo\ndescription: {typed}", kind)
    assert draft.package.description == as_yaml(installed(draft))["description"] == meant
    assert build_draft(AuthoredFiles("demo", draft.package.files)).package.digest == draft.package.digest


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("argument-hint: #channel text", {"argument-hint": "#channel text"}),
        ("color: #ff8800", {"color": "#ff8800"}),
        ("allowed-tools: Read #Bash", {"allowed-tools": "Read"}),
        ("metadata:\n  summary: In #dock\n  v: a #b", {"metadata": {"summary": "In #dock", "v": "a"}}),
        ("paths: # which\n  - *.ts # typescript", {"paths": ["*.ts"]}),
    ],
)
def test_other_keys_keep_their_text_and_lose_their_comments(typed, meant):
    fields = as_yaml(installed(draft_of(f"name: demo\ndescription\uff1aText\n{typed}")))
    assert fields == {"name": "demo", "description": "Text", **meant}


@pytest.mark.parametrize("typed", ['"In #dock" #note', "|\n  In #dock\n  # more", "Text  # note", "C# code"])
def test_yaml_that_loses_nothing_is_not_rewritten(typed):
    draft = draft_of(f"name: demo # why\ndescription: {typed}")
    assert not draft.findings and typed in installed(draft)


def test_a_setting_below_an_example_stays_a_setting():
    draft = draft_of("description: Use it.\n<example>\nContext: a\n</example>\ncontext: fork")
    assert as_yaml(installed(draft))["context"] == "fork"


def test_the_finding_names_the_hash():
    (finding,) = draft_of("name: demo\ndescription: In #dock").findings
    assert (finding.line, "has a # outside quotes" in finding.message) == (3, True)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *(
            (typed, "*.ts,*.js")
            for typed in [
                "*.ts, *.js # scripts, mostly",
                "*.ts,*.js #scripts",
                "*.ts;*.js",
                "*.ts; *.js;",
                "*.ts *.js",
                "*.ts\uff0c*.js",
                "\u201c*.ts\u201d, \u2018*.js\u2019",
                "[\u201c*.ts\u201d, \u201c*.js\u201d] # both",
                "`*.ts`, `*.js`",
                '"*.ts", "*.js" # both',
                "*.ts, # one\n  *.js # two",
                "\n  *.ts\n  *.js",
                "\n  - *.ts # one\n  - \u201c*.js\u201d",
                "[\n  *.ts, # one\n  *.js\n]",
                "*.{ts, js}",
            ]
        ),
        ("{a,b} # two", "a,b"),
        ("src\\**\\*.ts", "src/**/*.ts"),
        ("app/\\[id\\]/*.ts", "app/\\[id\\]/*.ts"),
        ("My Docs/*.md", "My Docs/*.md"),
        ("**/C#/*.cs", "**/C#/*.cs"),
    ],
)
def test_cursor_gets_each_glob(typed, meant):
    draft = draft_of(f"globs: {typed}\nalwaysApply: \u201cfalse\u201d # no", "rule", "demo.mdc")
    assert f"\nglobs: {meant}\n" in installed(draft, "cursor")
