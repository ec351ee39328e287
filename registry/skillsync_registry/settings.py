"""The server's settings, each read from a `SKILLSYNC_` environment variable."""

from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import AfterValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from skillsync_schemas.errors import Invalid
from skillsync_schemas.urls import check_registry_url


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SKILLSYNC_", env_ignore_empty=True)

    data: Path = Field(default_factory=lambda: user_data_path("skillsync", appauthor=False) / "registry")
    admin_token: SecretStr | None = None
    public_url: Annotated[str, AfterValidator(check_registry_url)] | None = None


def load_settings(data: Path | None) -> Settings:
    try:
        return Settings(data=data) if data else Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ")
        raise Invalid(f"SKILLSYNC_{str(fault['loc'][0]).upper()}: {reason}") from None
