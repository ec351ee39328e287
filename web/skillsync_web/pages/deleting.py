"""The form that deletes a version, or a whole package, for good."""

from fastapi import APIRouter, Response

from skillsync_registry.packages.deletion import deleting
from skillsync_schemas.api import Deletion, DeletionRequest, Reason
from skillsync_schemas.errors import Invalid
from skillsync_web.forms import UserForm
from skillsync_web.forms.form import Form
from skillsync_web.forms.reasons import Refused
from skillsync_web.package_page import ThePackagePage

router = APIRouter(prefix="/{namespace}/{spec}")


@router.post("/deletion")
def delete(form: UserForm, page: ThePackagePage) -> Response:
    registry = form.context.registry
    package = page.release.package
    what = form.text("what")
    request = DeletionRequest(
        version=None if what in ("package", "rejected") else page.release.version,
        rejected=what == "rejected",
        reason=form.read(Reason).reason,
    )
    with registry.database.read() as session:
        planned = deleting.preview(session, registry.blobs, form.viewer, package, request)
    if not request.reason:
        raise Refused("reason", Invalid("say why you delete it"))
    if not planned.is_empty:
        _ask_first(form, planned)
    request.confirmed = planned.versions
    with registry.database.read() as session:
        traces = deleting.read_traces(
            session, registry.archives, registry.blobs, form.viewer, package, request
        )
    with form.transaction() as session:
        done = deleting.delete_versions(session, form.viewer, package, request, traces)
        message = f"Deleted {done.subject}. Revoke any secret that it had."
        response = form.done(
            f"/{package}/versions", "Nothing is left to delete." if done.is_empty else message
        )
    if not registry.eraser.erase():
        form.add_warning(
            "Nobody can download it, but it is not yet off the registry's disks. The registry keeps trying."
        )
    return response


def _ask_first(form: Form, planned: Deletion) -> None:
    facts = [*planned.effects, *planned.warnings]
    form.confirm(
        f"Delete {planned.subject} for good?",
        "Delete for good",
        "This cannot be undone. Backups that were made earlier still hold the content.",
        items=[*(f"{line}." for line in planned.lines), *(f"{line[0].upper()}{line[1:]}." for line in facts)],
    )
