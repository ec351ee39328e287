"""What a sync plans, for a project in a temporary folder whose packages are supplied and not downloaded."""

from dataclasses import replace

import pytest

from skillsync.client.connection import Connection
from skillsync.project.workspace import Workspace
from skillsync.scope import LOCK_FILE, PROJECT_FILE, Scope
from skillsync.sync.inputs import SyncOptions
from skillsync.sync.pipeline import gather_inputs, sync
from skillsync.sync.plan.project import make_plan
from skillsync.sync.report import Status
from skillsync_core.authoring.draft import AuthoredFiles, build_draft
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.lock import Lock, LockedPackage
from tests.support.server import as_files, skill_text
from tests.support.windows import needs_git

TEXT = "one\n2\n3\n4\n5\n6\nseven\n"
FOLDER = ".claude/skills/demo"
SKILL = f"{FOLDER}/SKILL.md"


def skill(name="team/demo", text=TEXT, files=None):
    namespace, slug = name.split("/")
    files = as_files({"SKILL.md": skill_text(slug, text), **(files or {})})
    return build_draft(AuthoredFiles(slug, files), namespace).package


class Project:
    """A project for Claude Code. Every package that it has ever locked stays at hand, as in a cache."""

    def __init__(self, root):
        self.root = root
        self.supplied = []

    def lock(self, *packages, version="1.0.0"):
        self.supplied += packages
        ranges = {package.name: "*" for package in packages}
        locked = [LockedPackage(name=each.name, version=version, digest=each.digest) for each in packages]
        dependencies = "".join(f'"{name}" = "*"\n' for name in ranges)
        self.write(PROJECT_FILE, f'targets = ["claude"]\n[dependencies]\n{dependencies}')
        self.write(LOCK_FILE, Lock.model_validate({"requires": ranges, "package": locked}).dumps())

    def install(self, *packages):
        self.lock(*packages)
        assert not sync(self._workspace(), SyncOptions(check_registry=False)).failed

    def inputs(self, **options):
        return gather_inputs(self._workspace(), SyncOptions(check_registry=False, **options))

    def plan(self, **options):
        return make_plan(self.inputs(**options))

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode())

    def edit(self, old, new):
        self.write(SKILL, (self.root / SKILL).read_text().replace(old, new))

    def contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.root.rglob("*")}

    def _workspace(self):
        saved = {name: (self.root / name).read_bytes() for name in (PROJECT_FILE, LOCK_FILE)}
        workspace = Workspace(Scope(self.root), Connection(offline=True), saved)
        for package in self.supplied:
            workspace.store.supply(package)
        return workspace


@pytest.fixture
def project(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "SKILLSYNC_CACHE_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    return Project(tmp_path.resolve() / "project")


@pytest.fixture
def installed(project):
    project.install(skill())
    return project


def statuses(plan):
    return {outcome.package: outcome.status for outcome in plan.outcomes}


def changed(plan):
    return [change.artifact.key for change in plan.changes]


def test_a_new_package_is_added(project):
    project.lock(skill(files={"notes.md": "Notes"}))
    plan = project.plan()
    assert statuses(plan) == {"team/demo": Status.ADDED}
    assert changed(plan) == [FOLDER]
    assert set(plan.changes[0].writes) == {"SKILL.md", "notes.md"}
    assert [pin.name for pin in plan.incoming] == ["team/demo"]


def test_planning_writes_nothing_and_gives_the_same_plan_again(installed):
    installed.edit("one", "mine")
    installed.lock(skill(text=TEXT.replace("seven", "theirs")), skill("team/other"), version="1.1.0")
    before = installed.contents()
    inputs = installed.inputs()
    assert make_plan(inputs) == make_plan(inputs)
    assert installed.contents() == before


def test_an_installed_package_needs_no_change(installed):
    plan = installed.plan()
    assert statuses(plan) == {"team/demo": Status.UNCHANGED}
    assert plan.changes == plan.incoming == []


def test_an_update_touches_only_the_files_that_differ(project):
    project.install(skill(files={"old.md": "Old"}))
    project.lock(skill(files={"new.md": "New"}), version="1.1.0")
    plan = project.plan()
    [change] = plan.changes
    assert statuses(plan) == {"team/demo": Status.UPDATED}
    assert list(change.writes) == ["new.md"]
    assert list(change.deletes) == ["old.md"]
    assert not change.needs_backup


def test_a_missing_file_is_restored(installed):
    (installed.root / SKILL).unlink()
    assert statuses(installed.plan()) == {"team/demo": Status.RESTORED}


def test_an_edit_is_kept(installed):
    installed.edit("one", "mine")
    plan = installed.plan()
    assert plan.outcomes[0].edited == [SKILL]
    assert plan.changes == []


@needs_git
def test_an_edit_is_merged_with_an_update_of_other_lines(installed):
    installed.edit("one", "mine")
    installed.lock(skill(text=TEXT.replace("seven", "theirs")), version="1.1.0")
    plan = installed.plan()
    assert plan.outcomes[0].merged == [SKILL]
    assert plan.changes[0].writes["SKILL.md"].data.endswith(b"mine\n2\n3\n4\n5\n6\ntheirs\n")


def test_a_conflict_holds_back_only_its_package(installed):
    installed.edit("one", "mine")
    installed.lock(skill(text=TEXT.replace("one", "theirs")), skill("team/other"), version="1.1.0")
    plan = installed.plan()
    assert statuses(plan) == {"team/demo": Status.HELD, "team/other": Status.ADDED}
    assert changed(plan) == [".claude/skills/other"]


def test_a_users_own_folder_is_replaced_only_by_force_and_with_a_backup(project):
    project.write(SKILL, "My own.\n")
    project.lock(skill())
    assert statuses(project.plan()) == {"team/demo": Status.HELD}
    changes = project.plan(force=["team/demo"]).changes
    assert {change.artifact.key: change.needs_backup for change in changes} == {
        FOLDER: True,
        "skillsync.sums": False,
    }


def test_files_that_are_already_as_wanted_are_adopted(project):
    project.write(SKILL, skill_text("demo", TEXT))
    project.lock(skill())
    plan = project.plan()
    assert statuses(plan) == {"team/demo": Status.ADOPTED}
    assert plan.changes == []


def test_of_two_packages_that_want_one_place_the_installed_one_keeps_it(installed):
    installed.lock(skill("acme/demo"), skill())
    assert statuses(installed.plan()) == {"acme/demo": Status.HELD, "team/demo": Status.UNCHANGED}


def test_a_package_that_left_the_lock_is_removed(installed):
    installed.lock()
    plan = installed.plan()
    assert statuses(plan) == {"team/demo": Status.REMOVED}
    assert plan.changes[0].is_removal
    assert plan.receipt.artifacts == []


def test_a_removal_leaves_an_edited_file(installed):
    installed.edit("one", "mine")
    installed.lock()
    assert installed.plan().outcomes[0].kept == [SKILL]


def test_an_emptied_lock_removes_nothing(installed):
    installed.write(LOCK_FILE, "")
    assert installed.plan().changes == []


def test_a_refused_package_is_held_back(project):
    project.lock(skill())
    plan = make_plan(replace(project.inputs(), refused={"team/demo": SkillsyncError("not approved")}))
    assert statuses(plan) == {"team/demo": Status.HELD}
    assert plan.changes == []


def test_a_package_that_is_not_at_hand_is_held_back(project):
    project.lock(skill())
    project.supplied.clear()
    [outcome] = project.plan().outcomes
    assert outcome.status == Status.HELD
    assert "not in this machine's cache" in outcome.error
