"""Importing this does the work that is the same for every server, so that forks of the importer start quickly."""

import gc

from fastapi import FastAPI
from sqlalchemy.orm import configure_mappers

import skillsync.__main__
import skillsync.commands.app
import skillsync_web.running  # noqa: F401
from skillsync_registry import api
from skillsync_web import installers, pages
from skillsync_web.templating import templates

skillsync.commands.app.build_app(["serve"])
for module in (api, installers, pages):
    FastAPI().include_router(module.router)
for name in templates.list_templates():
    templates.get_template(name)
configure_mappers()
gc.freeze()
