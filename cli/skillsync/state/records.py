"""The base of the JSON files that skillsync stores, each of which carries a format version."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from skillsync_schemas.errors import Invalid
from skillsync_schemas.formats.toml import check_format

_DELETE_IT = "delete it: the next pull adopts the installed files that are unedited"


class Record(BaseModel):
    """A stored JSON object, or a part of one."""

    model_config = ConfigDict(frozen=True, defer_build=True, validate_by_name=True, serialize_by_alias=True)


Stored = TypeVar("Stored", bound=Record)


def stored_as(key: str, **options: Any) -> Any:
    """A field whose key in the stored file differs from its name in the code."""
    return Field(validation_alias=key, serialization_alias=key, **options)


def unless_default(default: Any) -> Any:
    """A field that is stored only where it is not this value."""
    return Field(default=default, exclude_if=lambda value: value == default)


def read_record(model: type[Stored], data: bytes, file: str, hint: str = _DELETE_IT) -> Stored:
    """Parse a stored file, whose model's default `format` is the newest. `hint` is the advice for a damaged one."""
    try:
        table = json.loads(data)
        check_format(table["format"], model.model_fields["format"].default, file)
        return model.model_validate(table)
    except Invalid:
        raise
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Invalid(f"{file} is damaged", hint=hint, code="damaged-state") from None
