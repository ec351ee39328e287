"""The one way in which a page changes something.

A route that takes a POST has a `UserForm` parameter, or `AnyForm` if it needs no sign-in. It handles no errors and
renders no page:

    @router.post("/channels")
    def promote(form: UserForm, page: ThePackagePage) -> Response:
        new = form.read(Promotion)
        with form.transaction(about="channel") as session:
            channels.set_channel(session, form.viewer, page.release.package, new.channel)
            return form.done(f"/{page.release.package}/versions", f"The channel {new.channel} is set.")

Its template draws the form with the macros in `templates/forms.html`. A refused form is shown again by the GET route of
the page that it was on. `form.done` stores the result in the transaction that makes the change, so a repeat gets the
same answer on any replica.
"""

from skillsync_web.forms.form import AnyForm, Form, UserForm
from skillsync_web.forms.models import filled_in, parse
from skillsync_web.forms.reasons import Refused

__all__ = ["AnyForm", "Form", "Refused", "UserForm", "filled_in", "parse"]
