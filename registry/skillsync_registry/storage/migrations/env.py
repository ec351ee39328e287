from typing import Literal

from alembic import context
from sqlalchemy import TypeDecorator

from skillsync_registry.storage.tables import metadata


def _plain_type(kind: str, item: object, _context: object) -> str | Literal[False]:
    """Migrations must run for years, so they name SQLAlchemy's types and not SQLModel's wrappers."""
    return f"sa.{item.impl_instance!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


context.configure(
    context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
    render_item=_plain_type,
)
with context.begin_transaction():
    context.run_migrations()
