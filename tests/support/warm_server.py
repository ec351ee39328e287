"""Importing this does the work that is the same for every server, so that forks of the importer start quickly."""

import gc

from fastapi import FastAPI
from pwdlib import PasswordHash
from pwdlib.hashers.argon2 import Argon2Hasher
from sqlalchemy.orm import configure_mappers

import skillsync.__main__
import skillsync.commands.app
import skillsync_web.running  # noqa: F401
from skillsync_registry import api
from skillsync_registry.accounts import passwords
from skillsync_web import installers, pages
from skillsync_web.templating import templates

skillsync.commands.app.build_app(["serve"])
for module in (api, installers, pages):
    FastAPI().include_router(module.router)
for name in templates.list_templates():
    templates.get_template(name)
configure_mappers()
# The real cost of a hash is 150 ms. A server that is started with a `command` of its own still pays it.
passwords._argon2 = PasswordHash([Argon2Hasher(time_cost=1, memory_cost=64, parallelism=1)])
gc.freeze()
