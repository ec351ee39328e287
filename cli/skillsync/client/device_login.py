"""Getting a token by having it approved in a browser."""

import socket
import time

import typer

from skillsync import terminal
from skillsync.client.api import Client
from skillsync_schemas import api
from skillsync_schemas.errors import SkillsyncError


def token_from_browser(client: Client) -> str:
    device = api.NewDevice(name=f"skillsync on {socket.gethostname()}"[:100])
    code = client.ask(api.DeviceCode, "POST", "/device", device)
    page = client.connection.url + code.path
    terminal.say("Open ", ("bold", page), " and approve the code ", ("bold", code.user_code), ".")
    terminal.say(("dim", "Waiting… (to use a token instead, pass --token)"))
    if terminal.is_interactive():
        typer.launch(page)
    while True:  # the registry ends it when the code expires
        time.sleep(max(1, code.interval))
        try:
            poll = api.DevicePoll(device_code=code.device_code)
            return client.ask(api.IssuedToken, "POST", "/device/token", poll).token
        except SkillsyncError as error:
            if error.code != "authorization-pending":
                raise
