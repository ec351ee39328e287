"""Every page that changes something does it as `skillsync_web.forms` says."""

import inspect
import re

import pytest
from fastapi.routing import iter_route_contexts

from skillsync_web import pages
from skillsync_web.forms import AnyForm, UserForm
from skillsync_web.templating import templates

pytestmark = pytest.mark.quick


def posted_to():
    """The kind of form that each page route takes, for those that take more than GET."""
    kinds = {}
    for route in iter_route_contexts(pages.router.routes):
        if route.methods - {"GET", "HEAD"}:
            parameters = inspect.signature(route.endpoint).parameters.values()
            kinds[route.path] = [
                each.annotation for each in parameters if each.annotation in (AnyForm, UserForm)
            ]
    return kinds


def test_every_route_that_takes_a_post_takes_a_form():
    kinds = posted_to()
    assert {"/-/publish", "/-/login", "/{namespace}/{spec}/state"} <= set(kinds)
    assert [path for path, forms in kinds.items() if not forms] == []


def test_only_signing_in_and_out_need_no_session():
    anonymous = {path for path, forms in posted_to().items() if forms == [AnyForm]}
    assert anonymous == {"/-/login", "/-/logout", "/-/welcome/{link}"}


def test_no_template_draws_a_form_that_posts_by_hand():
    sources = {name: templates.loader.get_source(templates, name)[0] for name in templates.list_templates()}
    by_hand = {name for name, text in sources.items() if re.search(r"method=.?post", text, re.IGNORECASE)}
    assert by_hand == {"forms.html", "confirm.html"}
