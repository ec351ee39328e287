"""Signing in and out, and choosing a first password."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from skillsync_registry.accounts import passwords
from skillsync_schemas.errors import Invalid, Throttled, Unauthorized
from skillsync_web.visit import AnyVisit

Field = Annotated[str, Form()]
router = APIRouter(prefix="/-")


@router.get("/login")
def login_form(visit: AnyVisit, next: str = "/") -> Response:
    return (
        visit.redirect(next)
        if visit.viewer.name
        else visit.page("login.html", next=next, name="", error=None)
    )


@router.post("/login")
def login(visit: AnyVisit, name: Field = "", password: Field = "", next: Field = "/") -> Response:
    try:
        visit.set_cookie(passwords.sign_in(visit.registry, name.strip().lower(), password, visit.address))
    except (Unauthorized, Throttled) as error:
        return visit.page("login.html", error.status, next=next, name=name, error=error)
    return visit.redirect(next)


@router.post("/logout")
def logout(visit: AnyVisit) -> Response:
    with visit.registry.database.write() as session:
        passwords.sign_out(session, visit.cookie)
    visit.set_cookie("")
    return visit.redirect("/")


@router.get("/welcome/{link}")
def welcome_form(visit: AnyVisit, link: str) -> Response:
    """Only the POST uses the link up, since chat programs fetch the links that are pasted into them."""
    with visit.registry.database.read() as session:
        return visit.page("welcome.html", name=passwords.link_owner(session, link), error=None)


@router.post("/welcome/{link}")
def welcome(visit: AnyVisit, link: str, password: Field = "") -> Response:
    with visit.registry.database.write() as session:
        name = passwords.link_owner(session, link)
        try:
            visit.set_cookie(passwords.set_password(session, name, password))
        except Invalid as error:
            return visit.page("welcome.html", error.status, name=name, error=error)
    return visit.redirect("/")
