"""What `adopt` proposes, as text and as JSON."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from skillsync.adopt.adoption import Proposal
from skillsync.adopt.candidates import Becomes, Candidate
from skillsync.adopt.planning import Adoption
from skillsync.commands.presenters.agents import agent_json, show_agent_changes
from skillsync.output import terminal
from skillsync.scope import CHECKSUMS_FOLDER
from skillsync.sync.render.layout import GITIGNORE
from skillsync_core.notes import abbreviated
from skillsync_schemas.text import count

_HEADINGS = {
    Becomes.REGISTRY: "From the registry",
    Becomes.GIT: "From their upstream repositories",
    Becomes.GENERATED: "From the sources of rulesync or Ruler",
    Becomes.FOLDER: "Managed in their current folders",
    Becomes.UNCHANGED: "Shared with more agents",
}


def show_proposal(proposal: Proposal, *, as_message: bool) -> None:
    write = terminal.say if as_message else terminal.out
    adoption = proposal.adoption
    for becomes, heading in _HEADINGS.items() if adoption else ():
        if some := [each for each in _changed(adoption) if each.becomes == becomes]:
            write(("bold", f"{heading} ({len(some)})"))
            if becomes in (Becomes.REGISTRY, Becomes.GIT):
                for candidate in some:
                    write(f"  {candidate.package} ", ("dim", _origin(candidate)))
            else:
                write(f"  {abbreviated([each.name for each in some])}")
    if adoption and adoption.takeover.edited:
        paths = [path for paths in adoption.takeover.edited.values() for path in paths]
        write(("bold", f"Kept as edits ({len(paths)})"), f"\n  {abbreviated(paths)}")
    _show_reasons("Managed in place until they can be linked", proposal.unlinked, write)
    _show_reasons("Not shared with every agent", proposal.unshared, write)
    _show_reasons("Left as they are", proposal.left, write)
    if adoption:
        write(("bold", "What each agent will load"))
        targets = adoption.inputs.workspace.project.targets
        show_agent_changes(
            [each for each in adoption.changes if each.target in targets or each.gained or each.lost], write
        )
        written = _written(adoption)
        # Files at the top come first, since people write those by hand.
        places = abbreviated(sorted(written, key=lambda path: "/" in path), 10)
        others = f"{count(len(written), 'place')}: {places}" if written else "none of your files"
        write(f"It writes skillsync's settings and lock, and changes {others}.")
    else:
        write("There is nothing more to adopt.")
    for problem in proposal.problems:
        terminal.warn(problem)
    for advice in proposal.advice:
        terminal.hint(advice)


def _changed(adoption: Adoption | None) -> list[Candidate]:
    every = adoption.candidates if adoption else []
    return [each for each in every if each.becomes != Becomes.UNCHANGED or each.shared_with]


def _written(adoption: Adoption) -> list[str]:
    keys = {change.artifact.key for change in adoption.plan.changes} - {CHECKSUMS_FOLDER}
    return sorted(keys | {GITIGNORE} if adoption.ignore_exceptions() else keys)


def _origin(candidate: Candidate) -> str:
    if candidate.commit:
        return f"{candidate.source['git']}@{candidate.commit[:7]}"
    return candidate.pin.version if candidate.pin else candidate.main.path


def _show_reasons(heading: str, reasons: Mapping[str, str], write: Callable[..., None]) -> None:
    by_reason = defaultdict(list)
    for path, reason in reasons.items():
        by_reason[reason].append(path)
    if by_reason:
        write(("bold", f"{heading} ({len(reasons)})"))
    for reason, paths in by_reason.items():
        write(f"  {abbreviated(paths)}: ", ("dim", reason))


def proposal_json(proposal: Proposal) -> dict[str, Any]:
    adoption = proposal.adoption
    packages = [
        {
            "package": each.package,
            "kind": each.main.copy.kind,
            "becomes": each.becomes,
            "source": _origin(each),
            "targets": [*each.targets, *each.shared_with],
            "edited": adoption.takeover.edited.get(each.package, []) if adoption else [],
        }
        for each in _changed(adoption)
    ]
    return {
        "packages": packages,
        "agents": list(map(agent_json, adoption.changes)) if adoption else [],
        "written": _written(adoption) if adoption else [],
        **{key: getattr(proposal, key) for key in ("left", "unlinked", "unshared", "problems", "advice")},
    }
