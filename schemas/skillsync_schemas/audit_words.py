"""The audit log in words: a sentence for each action, from the details that were recorded with it."""

import string
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class ActionWords(NamedTuple):
    """How one action is told."""

    label: str
    sentences: tuple[str, ...]
    """Each is said only if the event has all the details that it names."""


def _words(label: str, *sentences: str) -> ActionWords:
    return ActionWords(label, sentences)


ACTIONS = {
    "version.publish": _words("Version published", "Published in {namespace}."),
    "version.propose": _words("Version proposed", "Proposed for review in {namespace}."),
    "version.comment": _words("Proposal commented on", "Commented on proposal {proposal}."),
    "version.approve": _words("Proposal approved", "Approved, and so published."),
    "version.reject": _words("Proposal rejected", "Rejected, and not published."),
    "version.yank": _words("Version yanked", "Only projects that have it locked still get it."),
    "version.unyank": _words("Yank taken back", "It can be chosen again."),
    "version.block": _words("Version blocked", "Nobody can download it."),
    "version.unblock": _words("Block taken back", "Projects that have it locked get it again."),
    "version.delete": _words("Version deleted", "Its content is removed for good."),
    "version.mend": _words("Archive repaired", "Its damaged archive was replaced by an upload."),
    "version.upstream": _words("Upstream commit recorded", "Its upstream is at commit {commit}."),
    "revision.delete": _words("Proposal's revision deleted", "Removed from proposal {proposal} for good."),
    "package.deprecate": _words(
        "Package deprecated", "Its users are told to move on.", "Its successor is {successor}."
    ),
    "package.undeprecate": _words("Deprecation taken back", "It is no longer deprecated."),
    "package.move": _words("Package moved", "Moved with its history.", "It is now {moved_to}."),
    "channel.promote": _words(
        "Channel set", "The channel {channel} points at it.", "It pointed at {previous} before."
    ),
    "channel.remove": _words(
        "Channel removed", "The channel {channel} is removed.", "It pointed at {previous}."
    ),
    "gate.override": _words("Gate overridden", "The gate had refused: {refusal}."),
    "report.attach": _words("Eval report attached", "The evals ran on {model}."),
    "requirement.set": _words(
        "Package required",
        "The projects {projects} must have it, at {version}.",
        "It was {previous} before.",
        "Checks fail from {by}.",
    ),
    "requirement.remove": _words(
        "Requirement removed", "The projects {projects} no longer need it at {version}."
    ),
    "exemption.add": _words("Project exempted", "{project} need not have it."),
    "exemption.remove": _words("Exemption lifted", "{project} is no longer exempt."),
    "source.allow": _words("Source allowed", "Projects may take packages from it."),
    "source.disallow": _words("Source taken off the list", "It is no longer on the list of allowed sources."),
    "report.forget": _words("Report forgotten", "What was reported of it is dropped."),
    "namespace.create": _words("Namespace created"),
    "namespace.set": _words("Namespace changed"),
    "member.add": _words("Role given", "Given the {role} role in {namespace}."),
    "member.remove": _words("Role taken away", "Lost a role in {namespace}.", "It was {role}."),
    "webhook.add": _words("Webhook added", "Announcements go to {url}."),
    "webhook.remove": _words("Webhook removed", "Announcements no longer go to {url}."),
    "user.add": _words("User added", "The account is created."),
    "user.set": _words("User changed"),
    "user.invite": _words("Sign-in link made", "A one-time link replaces any earlier one."),
    "user.password": _words("Password set", "Their other sessions have ended."),
    "user.end-access": _words("Access ended", "Tokens and sessions ended: {tokens_and_sessions}."),
    "token.create": _words(
        "Token created",
        "Named “{name}”.",
        "It may only {actions}.",
        "It works only in {namespaces}.",
    ),
    "token.revoke": _words("Token revoked", "“{name}” no longer works."),
    "sign-in.accept": _words("Signed in", "By {method}.", "From {address}."),
    "sign-in.refuse": _words("Sign-in refused", "By {method}.", "From {address}."),
}


def _flag(if_on: str, if_off: str) -> Callable[[Any], str]:
    return lambda is_on: if_on if is_on else if_off


_DETAILS: dict[str, Callable[[Any], str]] = {
    "digest": lambda _: "",
    "admin": _flag("An administrator.", "Not an administrator."),
    "ci": _flag("For CI.", ""),
    "scanner": _flag("May send scans.", "May not send scans."),
    "disabled": _flag("Disabled.", "Enabled."),
    "review": _flag("Every version needs approval.", "Only findings and proposals need approval."),
    "gate": _flag("A skill needs a report to become stable.", "Any version can become stable."),
    "visibility": lambda visibility: f"It is {visibility}.",
    "description": lambda text: f"Its description is “{text}”." if text else "It has no description.",
    "days": lambda days: (
        f"It lasts {days:g} day{'' if days == 1 else 's'}." if days else "It lasts until it is revoked."
    ),
}
"""The details that are told in the same way for every action."""


def label_of(action: str) -> str:
    """An action's name for people. One that this release does not know keeps its code."""
    return ACTIONS[action].label if action in ACTIONS else action


def describe(action: str, namespace: str | None, details: Mapping[str, Any]) -> str:
    """What an event did, in sentences. A detail that has no words is added as `Name: value`, so none is lost."""
    texts = {name: _as_text(value) for name, value in {"namespace": namespace, **details}.items()}
    untold = dict(details)
    said = []
    for sentence in ACTIONS[action].sentences if action in ACTIONS else ():
        names = [name for _, name, _, _ in string.Formatter().parse(sentence) if name]
        if all(texts.get(name) for name in names):
            said.append(sentence.format_map(texts))
            untold = {name: value for name, value in untold.items() if name not in names}
    for name, value in untold.items():
        if name in _DETAILS:
            said.append(_DETAILS[name](value))
        elif text := texts[name]:
            full_stop = "" if text.endswith((".", "!", "?")) else "."
            said.append(f"{name.replace('_', ' ').capitalize()}: {text}{full_stop}")
    return " ".join(filter(None, said)) or f"{label_of(action)}."


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    return "" if value is None else str(value)
