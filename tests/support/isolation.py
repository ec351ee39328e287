"""Running other people's programs with no network but loopback."""

import fcntl
import os
import socket
import struct
import sys

_INSIDE = "SKILLSYNC_TESTS_ISOLATED"
_SET_INTERFACE_FLAGS, _UP = 0x8914, 0x1


def enter_loopback_only_network():
    """Start this program again in a Linux network namespace of its own."""
    if not os.environ.get(_INSIDE):
        flags = ["--net"] if os.geteuid() == 0 else ["--net", "--map-root-user"]
        os.execvpe("unshare", ["unshare", *flags, *sys.orig_argv], os.environ | {_INSIDE: "1"})
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
