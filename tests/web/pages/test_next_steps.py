"""Every refusal says what to do in a browser's terms, and small pages say what is true."""

import ast
import re

import pytest

from skillsync_schemas import errors
from skillsync_schemas.errors import Hint
from skillsync_web.advice import advice_from
from skillsync_web.forms.reasons import reasons_for
from tests.support.browser import signed_in
from tests.support.corpus import ROOT
from tests.support.server import skill_text

FOR_A_TERMINAL = re.compile(r"`skillsync |(?<![\w-])--[a-z]")
BEHIND_FORMS = [
    "registry/*/access.py",
    "registry/*/accounts/*.py",
    "registry/*/packages/**/*.py",
    "registry/*/webhooks/*.py",
]
BEHIND_FORMS += ["core/*/authoring/draft.py", "core/*/reading/*.py", "schemas/*/*.py", "web/*/**/*.py"]


def sentences_of_hints(file):
    """The text of each hint in a source file, without the commands that it gives as data."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        is_assigned = isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "hint"
        if is_assigned or (isinstance(node, ast.keyword) and node.arg == "hint"):
            parts = list(ast.walk(node.value))
            calls = [
                each
                for each in parts
                if isinstance(each, ast.Call) and getattr(each.func, "id", "") == "Hint"
            ]
            data = {id(inner) for call in calls for argument in call.args[1:] for inner in ast.walk(argument)}
            yield from (
                each.value for each in parts if isinstance(each, ast.Constant) and id(each) not in data
            )


def test_no_hint_that_a_form_can_meet_has_a_command_in_its_sentence():
    found = [
        (file.name, str(text))
        for glob in BEHIND_FORMS
        for file in ROOT.glob(glob)
        for text in sentences_of_hints(file)
    ]
    assert len(found) > 100
    assert [each for each in found if FOR_A_TERMINAL.search(each[1])] == []


@pytest.mark.parametrize("kind", [errors.SkillsyncError, *errors.SkillsyncError.__subclasses__()[:9]])
def test_a_refusal_without_a_hint_has_a_next_step_too(kind):
    assert reasons_for(kind("it went wrong"))[1][""].hint


@pytest.mark.parametrize(
    ("hint", "in_a_terminal", "on_a_page"),
    [
        (
            Hint("see the list", "skillsync require", "/-/required"),
            "see the list: `skillsync require`",
            ("see the list", "/-/required"),
        ),
        (
            Hint("give a reason", "--override REASON"),
            "give a reason: `--override REASON`",
            ("give a reason", ""),
        ),
        (
            Hint("start again", "skillsync login"),
            "start again: `skillsync login`",
            ("start again, with `skillsync login`", ""),
        ),
        ("choose another", "choose another", ("choose another", "")),
    ],
)
def test_each_interface_presents_a_hint(hint, in_a_terminal, on_a_page):
    assert (hint, advice_from(hint)) == (in_a_terminal, on_a_page)


def test_the_gate_says_how_to_get_past_it(page, server, sign_in):
    ns = server.namespace(gate=True)
    server.skill(f"{ns}/demo")
    sign_in(server.user(owner=ns)[0])
    page.goto(f"/{ns}/demo/manage")
    page.get_by_label("Channel").fill("stable")
    page.get_by_role("button", name="Promote").click()
    said = page.get_by_role("alert").first.inner_text()
    assert "can override the gate, with a reason" in said
    assert "--" not in said


def test_removing_a_channel_and_withdrawing_ask_first_and_an_approval_is_counted(server, ns):
    name = f"{ns}/demo"
    server.skill(name)
    owner = signed_in(server, server.user(owner=ns)[0])
    owner.submit(f"/{name}/manage", f"/{name}/channels", channel="beta")
    fields = {"csrf": owner.csrf("/-/account"), "channel": "beta", "remove": "1"}
    assert b"Remove the channel beta" in owner.request("POST", f"/{name}/channels", fields=fields).data
    assert server.api("GET", f"/packages/{name}")["versions"][0]["channels"] == ["beta"]

    user, token = server.user(reader=ns)
    server.publish(
        name, {"SKILL.md": skill_text("demo", "Better.\n")}, token, bump="minor", base="0.1.0", propose=True
    )
    author = signed_in(server, user)
    fields = {"csrf": author.csrf("/-/account"), "action": "reject", "reason": "Oops"}
    assert b"Withdraw" in author.request("POST", f"/{name}@0.2.0/state", fields=fields).data
    assert "waiting for you" not in author.text("/")
    owner.submit(f"/{name}@0.2.0/review", f"/{name}@0.2.0/state", action="approve")
    assert "waiting for you" in author.text("/")


def test_an_administrator_sees_roles_and_disabled_members_and_can_type_a_range(server, ns):
    server.rule(f"{ns}/rule", version="1.0.0")
    admin, member = server.user()[0], server.user(reviewer=ns)[0]
    server.api("PATCH", f"/users/{admin}", admin=True)
    server.api("PATCH", f"/users/{member}", disabled=True)
    visitor = signed_in(server, admin)
    assert re.search(rf"{ns}</a> <span[^>]*>reviewer", visitor.text(f"/-/users/{member}"))
    assert re.search(rf"{member}</strong>.*>disabled<", visitor.text(f"/-/namespaces/{ns}"))
    visitor.submit("/-/required", "/-/required", package=f"{ns}/rule@^1", projects=ns)
    assert [
        each["version"]
        for each in server.api("GET", "/requirements")["requirements"]
        if each["projects"] == ns
    ] == ["^1"]


def test_a_cancelled_login_is_not_called_signed_in(server):
    code = server.api("POST", "/device", name="gone")["user_code"]
    visitor = signed_in(server, server.user()[0])
    target = visitor.submit(f"/-/device?code={code}", "/-/device", code=code, answer="approve").headers[
        "Location"
    ]
    page = visitor.text(target)
    assert "has not answered" in page
    assert "is signed in" not in page
