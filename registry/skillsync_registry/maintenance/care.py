"""Checking the storage, collecting what nothing refers to, and letting an administrator back in."""

from dataclasses import dataclass, field

from sqlmodel import Session, col, select

from skillsync_registry.accounts import passwords, tokens, users
from skillsync_registry.accounts.access import SERVER
from skillsync_registry.storage.blobs import Blobs, DamagedBlob, key_of
from skillsync_registry.storage.database import Database
from skillsync_registry.storage.tables import Release, User
from skillsync_schemas.api import NewToken, NewUser, UserSettings
from skillsync_schemas.errors import Invalid, TooLarge
from skillsync_schemas.package import Package


@dataclass
class Verified:
    versions: int = 0
    orphans: int = 0
    problems: list[str] = field(default_factory=list)


def _in_use(session: Session) -> set[str]:
    return set(map(key_of, session.exec(select(Release.archive_digest))))


def verify(database: Database, blobs: Blobs) -> Verified:
    """Rehashes every version's archive, and the content in it."""
    found, stored = Verified(), set(blobs.store.keys())
    with database.explaining(), database.read() as session:
        if database.engine.name == "sqlite":
            checks = session.connection().exec_driver_sql("PRAGMA integrity_check").scalars()
            found.problems += [f"the database: {check}" for check in checks if check != "ok"]
        columns = (Release.package, Release.version, Release.archive_digest, Release.digest)
        releases = session.exec(select(*columns).order_by(col(Release.id))).all()
        found.orphans = len(stored - _in_use(session))
    for package, version, archive, digest in releases:
        found.versions += 1
        try:
            Package.from_archive(blobs.get(archive), digest)
        except (DamagedBlob, Invalid, TooLarge) as error:
            found.problems.append(f"{package} {version}: {error.message}")
    return found


def collect_orphans(database: Database, blobs: Blobs) -> int:
    """A publish writes its blob while it is the one writer, so when it is our turn, none is half done."""
    stored, removed = set(blobs.store.keys()), 0
    with database.explaining(), database.read() as session:
        suspects = sorted(stored - _in_use(session))
    for start in range(0, len(suspects), 200):
        with database.write() as session:
            for key in {*suspects[start : start + 200]} - _in_use(session):
                if blobs.store.exists(key):  # else it was an upload that has since finished
                    blobs.store.delete(key)
                    removed += 1
    return removed


def recover_admin(database: Database, name: str) -> tuple[str, str | None]:
    """A token for a day, and the path of a sign-in link if the account can have a password."""
    with database.explaining(), database.write() as session:
        if not session.get(User, name):
            users.add_user(session, SERVER, NewUser(name=name))
        user = users.update_user(session, SERVER, name, UserSettings(admin=True, disabled=False))
        token = tokens.create_token(session, SERVER, NewToken(user=name, name="recovery", days=1)).token
        return token, None if user.ci or user.sso else passwords.invite(session, SERVER, name)
