"""Making the command's nth write fail, from outside its code: Python announces each one to audit hooks."""

import ctypes
import errno
import os
import signal
import sys

_WRITES = {
    "os.rename",
    "os.mkdir",
    "os.remove",
    "os.rmdir",
    "os.link",
    "os.symlink",
    "os.chmod",
    "os.truncate",
}
KILLED = -9  # SIGKILL, for which Windows has no name


def at_write(number, fault, folder):
    """For `Machine(before=...)`. `fault` is `kill`, `full` (from then on, as on a full disk), `once` or a function."""

    def install():
        seen = 0

        def hook(event, arguments):
            nonlocal seen
            creates = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            path = arguments[0] if creates or event in _WRITES else None
            if not isinstance(path, str | os.PathLike) or (
                os.path.isabs(path) and str(folder) not in str(path)
            ):
                return
            seen += 1
            if fault == "kill" and seen == number:
                os.kill(os.getpid(), signal.SIGKILL)
            elif callable(fault) and seen == number:
                fault()
            elif (fault == "once" and seen == number) or (fault == "full" and seen >= number and creates):
                os.write(2, b"[injected]\n")
                code = errno.ENOSPC if fault == "full" else errno.EROFS
                raise OSError(code, os.strerror(code), str(path))

        sys.addaudithook(hook)

    return install


def obey_permissions():
    """Give up root's right to ignore file modes, also for `os.access`."""
    if os.geteuid() == 0:
        header = (ctypes.c_uint32 * 2)(0x20080522, 0)
        assert ctypes.CDLL(None).capset(header, (ctypes.c_uint32 * 6)()) == 0
