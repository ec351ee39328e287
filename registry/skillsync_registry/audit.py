"""The audit log: a row for each change, committed with the change."""

from sqlmodel import Session

from skillsync_registry.accounts.access import Viewer
from skillsync_registry.storage.tables import AuditEvent


def record(
    session: Session,
    actor: Viewer,
    action: str,
    subject: str,
    namespace: str | None = None,
    **details: object,
) -> None:
    session.add(
        AuditEvent(actor=actor.user, action=action, subject=subject, namespace=namespace, details=details)
    )
