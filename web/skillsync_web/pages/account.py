"""One's own account, and the forms for anyone's tokens."""

from fastapi import APIRouter, Response

from skillsync_registry.accounts import passwords, tokens
from skillsync_registry.accounts.users import get_user
from skillsync_schemas.api import NewToken
from skillsync_schemas.errors import Invalid, NotFound, Unauthorized
from skillsync_web.forms import Form, Refused, UserForm
from skillsync_web.page_context import UserContext
from skillsync_web.sign_in_attempts import check_password

router = APIRouter(prefix="/-/account")
_ALSO_REVOKED = (
    "The tokens that it created end too. To keep them, run skillsync token revoke {} --keep-created."
)


@router.get("")
def account(context: UserContext) -> Response:
    with context.registry.database.read() as session:
        mine = tokens.list_tokens(session, context.viewer)
        has_password = bool(get_user(session, context.viewer.user).password_hash)
    return context.page("account.html", tokens=mine, has_password=has_password)


@router.post("/tokens")
def create_own_token(form: UserForm) -> Response:
    return create_token(form, form.viewer.user, "/-/account")


def create_token(form: Form, user: str, page: str) -> Response:
    """Make the token that `tokens.html` asks for, and show it once on that page."""
    new = form.read(NewToken).model_copy(update={"user": user})
    with form.transaction() as session, form.about("namespaces", NotFound):
        secret = tokens.create_token(session, form.viewer, new).token
        return form.done(page, "Copy the token now. It is not shown again.", secret=secret)


@router.post("/tokens/{number}/revoke")
def revoke_token(form: UserForm, number: int) -> Response:
    with form.transaction() as session:
        created = tokens.list_created(session, form.viewer, number)
        token = tokens.revoke_token(session, form.viewer, number)
        form.confirm(
            f"Revoke the token “{token.name}” of {token.owner}?",
            "Revoke it",
            "Whatever uses it stops working at once. This cannot be undone.",
            *[_ALSO_REVOKED.format(number)] * bool(created),
            items=[f"“{other.name}” of {other.owner}" for other in created],
        )
        return form.done(form.text("_page") or "/-/account", f"The token “{token.name}” is revoked.")


@router.post("/password")
def change_password(form: UserForm) -> Response:
    user = form.viewer.user
    try:
        check_password(form.context.registry, user, form.input.get("current"), form.context.address)
    except Unauthorized as error:
        raise Refused("current", Unauthorized("This is not your current password", code=error.code)) from None
    with form.transaction() as session, form.about("password", Invalid):
        secret = passwords.set_password(session, user, form.input.get("password"))
        message = "Your password is changed, and your other browsers are signed out."
        return form.done("/-/account", message, cookie=secret)
