"""The sample packages, published to a public namespace."""

from importlib.resources import files
from pathlib import Path

from sqlmodel import Session

from skillsync_core.authoring.draft import build_draft
from skillsync_core.reading.reader import read_package
from skillsync_registry.access import Viewer
from skillsync_registry.accounts.first_start import FIRST_ADMIN
from skillsync_registry.accounts.namespaces import create_namespace
from skillsync_registry.packages.publishing import prepare, publish
from skillsync_registry.registry import Registry
from skillsync_registry.storage.tables import Listing, Namespace
from skillsync_schemas.api import NewNamespace, PublishOptions, Visibility

NAMESPACE = NewNamespace(
    name="samples", visibility=Visibility.PUBLIC, description="Packages that come with skillsync."
)


def load_samples(registry: Registry) -> None:
    admin = Viewer(FIRST_ADMIN, admin=True)
    folders = sorted(Path(str(entry)) for entry in files("skillsync_samples").iterdir() if entry.is_dir())
    drafts = [build_draft(read_package(folder)) for folder in folders]
    registry.transact(_ensure_namespace, admin)
    with registry.database.read() as session:
        drafts = [draft for draft in drafts if not session.get(Listing, draft.package.name)]
    for draft in sorted(drafts, key=lambda draft: len(draft.package.manifest.dependencies)):
        options = PublishOptions(declared=draft.version)
        registry.transact(publish, registry.blobs, admin, prepare(draft.package, options))


def _ensure_namespace(session: Session, admin: Viewer) -> None:
    if not session.get(Namespace, NAMESPACE.name):
        create_namespace(session, admin, NAMESPACE)
