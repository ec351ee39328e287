"""The confirm step: nothing that an agent runs or obeys by itself is installed until this user has approved it."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from skillsync.output import terminal
from skillsync.project.workspace import Workspace
from skillsync.sources.supplied import stats_package
from skillsync.state.approvals import Approvals
from skillsync.state.receipt import PackagePin
from skillsync.state.stats_consent import read_consent, save_consent
from skillsync_core.package import Package
from skillsync_core.supplied import STATS
from skillsync_schemas.errors import SkillsyncError
from skillsync_schemas.formats.sources import Builtin, Registry
from skillsync_schemas.text import escape_invisible, shorten

STATS_PROMISE = (
    "Only the package, the agent and the day are kept, and the registry adds them to totals that name nobody."
)


class Consent(Enum):
    """What to do about a command that has not been approved before."""

    REFUSE = auto()
    ASK = auto()
    GIVEN = auto()

    @classmethod
    def of_command(cls, *, approve: bool = False, dry_run: bool = False) -> "Consent":
        """The consent for a command with these flags. It asks only on a terminal."""
        if dry_run:
            return cls.REFUSE
        if approve:
            return cls.GIVEN
        return cls.ASK if terminal.is_interactive() else cls.REFUSE


def ask_about_stats(workspace: Workspace, consent: Consent) -> None:
    """Ask once on each machine whether uses may be counted. `--approve` is no answer, since it is about packages."""
    if (
        not workspace.project.stats
        or consent is Consent.REFUSE
        or not terminal.is_interactive()
        or read_consent()
    ):
        return
    terminal.say(("bold", STATS), f" counts the uses of this project's packages. {STATS_PROMISE} It runs:")
    terminal.say(f"    {stats_package(workspace.scope.flag).commands[0]}")
    save_consent(is_given=terminal.confirm("Let your agents run this?", default=False))


def unasked_about_stats(workspace: Workspace) -> Iterator[str]:
    """A warning, if the project counts uses and this user could not be asked."""
    if workspace.project.stats and not read_consent():
        command = f"skillsync stats on{workspace.scope.flag}"
        yield f"this project counts its packages' uses; yours are left out until you run `{command}`"


def confirm(
    workspace: Workspace, incoming: Sequence[PackagePin], consent: Consent
) -> dict[str, SkillsyncError]:
    """Get approval for these packages. Returns the reason for each that cannot go ahead."""
    # All are fetched first, so that no progress bar hides a question.
    list(workspace.store.fetch(incoming, confirmed=set(incoming)))
    refused = {}
    for pin in incoming:
        try:
            if not isinstance(pin.source, Builtin):
                package = workspace.store.get(pin)
                if not isinstance(pin.source, Registry):  # a registry has scanned and reviewed its own
                    _require_clean_scan(workspace, pin, package, consent)
                _require_consent(package, consent, workspace.scope.flag)
        except SkillsyncError as error:
            refused[pin.name] = error
    return refused


def _require_clean_scan(workspace: Workspace, pin: PackagePin, package: Package, consent: Consent) -> None:
    """Show the scanner's findings before a first install, and stop at a blocking one that is not approved."""
    # Slow to load, and a pull from a registry never needs it.
    from skillsync_core.scanning.scanner import NEEDS_CONSENT, scan

    findings = [finding for finding in scan(package) if finding.rule != NEEDS_CONSENT]  # those come next
    approvals = Approvals.load()
    blocking = [
        each for each in findings if each.blocking and not approvals.has(pin.name, each.fingerprint or "")
    ]
    for finding in blocking if pin.name in workspace.receipt.packages else findings:
        terminal.warn(f"{pin.name}: {finding}")
    if not blocking:
        return
    if consent is Consent.GIVEN or (
        consent is Consent.ASK and terminal.confirm(f"Install {pin.name} anyway?", default=False)
    ):
        approvals.save_with(pin.name, *(each.fingerprint or "" for each in blocking))
        return
    raise SkillsyncError(
        f"the scanner blocks {pin.name} ({', '.join(sorted({each.rule for each in blocking}))})",
        hint=f"if it is harmless, run `skillsync pull --approve{workspace.scope.flag}`",
        code="needs-approval",
    )


def approval_hint(flag: str) -> str:
    return f"if you trust it, run `skillsync pull --approve{flag}`"


def _require_consent(package: Package, consent: Consent, flag: str) -> None:
    if not (commands := package.commands):
        return
    approvals = Approvals.load()
    digest = package.commands_digest
    if approvals.has(package.name, digest):
        return
    shown = "".join(f"\n  {escape_invisible(command)}".replace("\n", "\n  ") for command in commands)
    if package.companions and not package.starts_nothing:
        shown += f"\n    with its files: {shorten(', '.join(package.companions), 300)}"
    is_known = package.name in approvals.approved
    if package.starts_nothing:
        verb = "follow"
        what = f"has {'changed ' * is_known}instructions that agents load by themselves"
    else:
        verb = "run"
        what = "has changed what it runs" if is_known else "runs commands"
    hint = approval_hint(flag)
    if consent is Consent.REFUSE:
        hint += f"; {'they' if package.starts_nothing else 'it'} would {verb}:{shown}"
    else:
        terminal.say(("bold", package.name), f" {what}:{shown}")
        if consent is Consent.GIVEN or terminal.confirm(f"Let your agents {verb} this?", default=False):
            approvals.save_with(package.name, digest)
            return
    raise SkillsyncError(
        f"{package.name} {what}, and you have not approved that", hint=hint, code="needs-approval"
    )
