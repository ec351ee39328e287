"""Reading files that could be anything, and writing them so that nobody ever reads half of one."""

import errno
import os
import stat
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

MAX_FILE_BYTES = 256 * 1024 * 1024
_ACCESS_DENIED = 5
_SHARING_VIOLATION = 32
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.6)
"""Seconds between attempts, about two in all. A virus scanner is done by then, and an editor may never be."""


def write_new(path: Path, data: bytes, mode: int = 0o666, *, durable: bool = False) -> None:
    """Create a file that must not exist yet, so that no link is followed. The umask narrows `mode`."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def write_atomically(path: Path, data: bytes, mode: int = 0o666, *, durable: bool = True) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        write_new(temporary, data, mode, durable=durable)
        rename_over(temporary, path)
    except BaseException:
        with suppress(OSError):  # the first error is the one to report
            remove_file(temporary)
        raise


def rename(source: Path | str, destination: Path | str) -> None:
    """Move a file or folder to a free name, waiting briefly if another program has it open."""
    if str(source) != str(destination) and str(source).casefold() == str(destination).casefold():
        # Some file systems that ignore case report success for this and change nothing.
        between = f"{source}.{os.urandom(4).hex()}"
        rename(source, between)
        source = between
    _retry_while_open(lambda: os.rename(source, destination), source)


def rename_over(source: Path, destination: Path) -> None:
    """Replace a file with another in one step, waiting briefly if another program has either open."""
    _retry_while_open(lambda: os.replace(source, destination), destination, source)


def remove_file(path: Path, *, missing_ok: bool = False) -> None:
    """Delete a file, waiting briefly if another program has it open."""
    _retry_while_open(lambda: path.unlink(missing_ok=missing_ok), path)


def require_closed(places: Iterable[Path]) -> None:
    """Raise an error if another program keeps a file at or below these places open. Only Windows minds that."""
    if os.name == "nt":
        for place in set(places):
            _retry_while_open(partial(_probe, place), place)


def _retry_while_open(action: Callable[[], None], *places: Path | str) -> None:
    """Repeat an action that Windows refuses while a file is open. In the end, the error names that file."""
    for pause in (*_PAUSES, 0):
        try:
            return action()
        except PermissionError as error:
            if getattr(error, "winerror", None) not in (_ACCESS_DENIED, _SHARING_VIOLATION):
                raise
        time.sleep(pause)
    # Windows names the folder that it could not move, or the source of a replacement, and not the open file.
    try:
        for place in places:
            _probe(place)
    except PermissionError as error:
        reason = "another program has it open; close it there, and try again"
        raise PermissionError(errno.EACCES, reason, error.filename) from None
    raise PermissionError(errno.EACCES, "it is read-only, or another program has it open", str(places[0]))


def _probe(place: Path | str) -> None:
    """Raise an error for the first open file at or below a place. Renaming one to its own name changes nothing."""
    below = (Path(parent, name) for parent, _, names in os.walk(place) for name in names)
    for path in (*below, place):
        try:
            os.rename(path, path)
        except OSError as error:
            if getattr(error, "winerror", None) == _SHARING_VIOLATION:
                raise


def read_file(path: Path) -> bytes:
    """The content of a regular file. A repository can hold a link to a device or a pipe, which never ends."""
    info = path.stat()
    if not stat.S_ISREG(info.st_mode):
        raise OSError(errno.EINVAL, "it is not a regular file", str(path))
    if info.st_size > MAX_FILE_BYTES:
        raise OSError(errno.EFBIG, f"it is larger than {MAX_FILE_BYTES >> 20} MB", str(path))
    return path.read_bytes()


def read_if_present(path: Path) -> bytes | None:
    try:
        return read_file(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def remove_tree(folder: Path) -> None:
    """Delete as much of a folder of ours as can be deleted, read-only folders included."""
    import shutil  # a pull with nothing to do never needs it

    shutil.rmtree(folder, ignore_errors=True)
    if not folder.is_dir() or folder.is_symlink():
        return
    with suppress(OSError):
        folder.chmod(stat.S_IRWXU)
    for parent, folders, files in os.walk(folder):
        # Only Windows refuses to delete a read-only file. Elsewhere it may be a hard link to the user's own.
        for path in (Path(parent, name) for name in (folders + files if os.name == "nt" else folders)):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def nearest_existing(location: Path) -> Path:
    """The path itself if something is there, or else the closest folder above it that exists."""
    return next(folder for folder in (location, *location.parents) if os.path.lexists(folder))


def is_respelling(root: Path, key: str, others: Iterable[str]) -> bool:
    """Whether the file system takes this path for one of the others, because it ignores case."""
    for other in others:
        if other.casefold() == key.casefold():
            with suppress(OSError):
                return os.path.samestat((root / key).lstat(), (root / other).lstat())
    return False


def file_identity(path: Path | str) -> str:
    """Text that changes whenever the file does, and that no copy of it has. It is empty if there is no file."""
    try:
        info = os.stat(path)
    except OSError:
        return ""
    return f"{info.st_ino} {info.st_mode} {info.st_size} {info.st_mtime_ns} {info.st_ctime_ns}"
