"""The plan as a function of values: what is wanted, what is on record, and what is on disk."""

from pathlib import Path

import pytest

from skillsync.scope import Scope
from skillsync.state.receipt import Artifact, Fingerprint, InstalledPackage, PackagePin, Place, Receipt
from skillsync.sync.plan.edit_merge import EditMerge
from skillsync.sync.plan.model import Installed, PlanOptions, Wanted
from skillsync.sync.plan.project import plan
from skillsync.sync.render.rendering import RenderedPackage
from skillsync.sync.report import Status
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.archive import File, sha256

pytestmark = [pytest.mark.quick, pytest.mark.windows]

NAME = "team/demo"
TEXT = "one\ntwo\nthree\n"
MINE = TEXT.replace("one", "mine")
PLACE = Place("skills/demo")
SKILL = "skills/demo/SKILL.md"
FAILURE = SkillsyncError("it failed")


def fingerprints(files):
    return {name: Fingerprint.of(File(text.encode())) for name, text in files.items()}


def package(text=TEXT, version="1.0.0", name=NAME, key=PLACE.key, shape="folder", extra=None):
    files = {"SKILL.md" if shape == "folder" else "": text, **(extra or {})}
    pin = PackagePin(
        name=name, version=version, digest=sha256(repr(files).encode()), alias=name.split("/")[1]
    )
    entry = InstalledPackage(version=version, kind="skill", paths=[key], inputs_hash="")
    return RenderedPackage(pin, entry, [Artifact(key=key, shape=shape, pin=pin, files=fingerprints(files))])


def installed(*recorded, text=None, place=PLACE, **others):
    """These packages on record and on disk, with `text` in place of the skill's own."""
    artifacts = [artifact for each in recorded for artifact in each.artifacts]
    record = Receipt(packages={each.pin.name: each.installed for each in recorded}, artifacts=artifacts)
    found = {artifact.place: artifact.files for artifact in artifacts}
    if text is not None:
        found[place] = fingerprints({"" if place.section else "SKILL.md": text})
    return Installed(record, found, **others)


def merging(theirs, place=PLACE):
    sides = (File(text.encode()) for text in (TEXT, MINE, theirs))
    return {(place, "SKILL.md"): EditMerge(SKILL, *sides, (place, "SKILL.md"))}


def planned(wanted, state=None, **options):
    wanted = Wanted(wanted) if isinstance(wanted, list) else wanted
    return plan(wanted, state or Installed(), PlanOptions(Scope(Path("/project")), **options))


def statuses(result):
    return {outcome.package: outcome.status for outcome in result.outcomes}


V1 = package()
V2 = package(TEXT.replace("three", "theirs"), "1.1.0")
CLASHING = package(TEXT.replace("one", "theirs"), "1.1.0")
OTHER = package(name="team/other", key="skills/other")


@pytest.mark.parametrize(
    ("wanted", "state", "status", "writes", "deletes"),
    [
        pytest.param([V1], installed(), Status.ADDED, ["SKILL.md"], [], id="new"),
        pytest.param([V1], installed(V1), Status.UNCHANGED, [], [], id="nothing to do"),
        pytest.param([V2], installed(V1), Status.UPDATED, ["SKILL.md"], [], id="update"),
        pytest.param([], installed(V1), Status.REMOVED, [], ["SKILL.md"], id="left the lock"),
        pytest.param([V1], installed(text=TEXT), Status.ADOPTED, [], [], id="no record, and as wanted"),
        pytest.param([V1], installed(text=MINE), Status.HELD, [], [], id="no record, so the user's"),
        pytest.param([V1], installed(V1, text=MINE), Status.UNCHANGED, [], [], id="edited"),
        pytest.param(
            [V1], installed(V1, text=""), Status.RESTORED, ["SKILL.md"], [], id="emptied by a power cut"
        ),
        pytest.param(
            [V1], installed(V1, text=TEXT.replace("\n", "\r\n")), Status.UNCHANGED, [], [], id="crlf"
        ),
        pytest.param([V1], Installed(installed(V1).record), Status.RESTORED, ["SKILL.md"], [], id="missing"),
        pytest.param(
            [V1], Installed(installed(V1).record, {PLACE: FAILURE}), Status.HELD, [], [], id="unreadable"
        ),
        pytest.param(
            [package(version="1.1.0", extra={"new.md": "New"})],
            installed(package(extra={"old.md": "Old"})),
            Status.UPDATED,
            ["new.md"],
            ["old.md"],
            id="only the files that differ",
        ),
        pytest.param(
            [],
            installed(V1, repository_files={PLACE: ["SKILL.md"]}),
            Status.REMOVED,
            [],
            [],
            id="the repository's",
        ),
    ],
)
def test_what_happens_to_one_package(wanted, state, status, writes, deletes):
    result = planned(wanted, state)
    assert statuses(result) == {NAME: status}
    assert [name for change in result.changes for name in change.writes] == writes
    assert [name for change in result.changes for name in change.deletes] == deletes
    assert not any(change.needs_backup for change in result.changes)
    assert [pin.name for pin in result.incoming] == [NAME] * bool(writes)


def test_an_edit_is_merged_with_an_update_of_other_lines():
    result = planned([V2], installed(V1, text=MINE, merges=merging(TEXT.replace("three", "theirs"))))
    assert result.outcomes[0].merged == [SKILL]
    assert result.changes[0].writes["SKILL.md"].data == b"mine\ntwo\ntheirs\n"


def test_a_conflict_holds_back_only_its_package_until_it_is_resolved():
    state = installed(V1, text=MINE, merges=merging(TEXT.replace("one", "theirs")))
    result = planned([CLASHING, OTHER], state)
    assert statuses(result) == {NAME: Status.HELD, "team/other": Status.ADDED}
    assert V1.artifacts[0] in result.receipt.artifacts
    [change] = planned([CLASHING], state, resolved={(PLACE, "SKILL.md"): b"both"}).changes
    assert (change.writes["SKILL.md"].data, change.needs_backup) == (b"both", True)


@pytest.mark.parametrize("state", [installed(text=MINE), installed(V1, text=MINE)], ids=["foreign", "edited"])
def test_force_replaces_the_users_text_with_a_backup(state):
    [change] = planned([V1], state, force=[NAME]).changes
    assert change.needs_backup and list(change.writes) == ["SKILL.md"]


def test_of_two_packages_that_want_one_place_the_installed_one_keeps_it():
    result = planned([package(name="acme/demo"), V1], installed(V1))
    assert statuses(result) == {"acme/demo": Status.HELD, NAME: Status.UNCHANGED}


@pytest.mark.parametrize("wanted", [[], [package(key="web/skills/demo")]], ids=["removed", "another scope"])
def test_an_edited_file_that_is_no_longer_wanted_stays_on_record(wanted):
    result = planned(wanted, installed(V1, text=MINE))
    assert result.outcomes[0].kept == [SKILL]
    assert result.receipt.leftovers == V1.artifacts


def test_an_edited_section_of_a_removed_rule_stays_on_record_and_goes_by_force():
    rule = package(key="RULES.md", shape="section")
    state = installed(rule, text=MINE, place=Place("RULES.md", NAME))
    assert planned([], state).receipt.leftovers == rule.artifacts
    [change] = planned([], state, force=[NAME]).changes
    assert change.is_removal and change.needs_backup


@pytest.mark.parametrize("why", [{"recalled": [V1.pin]}, {"disabled": [NAME]}])
def test_a_recalled_or_disabled_package_goes_even_if_it_was_edited(why):
    result = planned(Wanted(**why), installed(V1, text=MINE))
    [change] = result.changes
    assert change.is_removal and change.needs_backup
    assert result.receipt.with_leftovers == []


def test_a_recalled_version_goes_even_if_its_successor_cannot_come():
    result = planned(Wanted([V2], recalled=[V1.pin]), installed(V1), refused={NAME: FAILURE})
    assert statuses(result) == {NAME: Status.HELD}
    assert result.changes[0].is_removal


def test_a_good_version_and_its_edit_stay_when_the_next_one_is_recalled():
    result = planned(Wanted(recalled=[V2.pin], undecided=[NAME]), installed(V1, text=MINE))
    assert (result.changes, result.receipt.artifacts) == ([], V1.artifacts)


@pytest.mark.parametrize("why", [{"refused": {NAME: FAILURE}}, {"obstacles": {PLACE: FAILURE}}])
def test_a_package_that_may_not_or_cannot_be_written_is_held_back(why):
    result = planned([V2], installed(V1), **why)
    assert result.outcomes[0].error == f"it failed, so {NAME} was not updated"
    assert (result.changes, result.receipt.artifacts) == ([], V1.artifacts)


def test_a_package_that_is_not_at_hand_keeps_its_files():
    result = planned([RenderedPackage(V2.pin, None, [], error=FAILURE)], installed(V1))
    assert (statuses(result), result.changes) == ({NAME: Status.HELD}, [])


def test_an_edit_goes_along_with_a_package_that_has_moved():
    moved = package(name="team/renamed", key="skills/renamed")
    state = installed(V1, text=MINE, merges=merging(TEXT, Place("skills/renamed")))
    arrival, removal = planned(Wanted([moved], renamed={NAME: "team/renamed"}), state).changes
    assert arrival.writes["SKILL.md"].data == MINE.encode()
    assert removal.is_removal and removal.artifact.place == PLACE
