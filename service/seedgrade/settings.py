"""Settings, read from `SEEDGRADE_*` environment variables."""

from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from seedgrade.errors import UserError

LOCAL_URL = "http://127.0.0.1:8000"
MIN_ADMIN_TOKEN_LENGTH = 8


class Settings(BaseSettings):
    """The service's configuration; docs/operating.md describes each field."""

    model_config = SettingsConfigDict(env_prefix="SEEDGRADE_", env_ignore_empty=True)

    data_dir: Path = Path("seedgrade-data")
    database_url: SecretStr | None = None
    admin_token: SecretStr | None = None
    assignments: Path | None = None
    public_url: str | None = None
    rate_limit: Literal["on", "off"] = "on"
    grading_workers: PositiveInt | None = None
    grading_seconds: PositiveFloat = 8.0
    grading_megabytes: PositiveInt = 2048

    @classmethod
    def from_environment(cls) -> Self:
        """Read the settings, or raise a UserError that names the invalid variable."""
        try:
            return cls()
        except ValidationError as error:
            first_error = error.errors()[0]
            reason = first_error["msg"].removeprefix("Value error, ")
            raise UserError(f"SEEDGRADE_{str(first_error['loc'][0]).upper()}: {reason}.") from None

    @field_validator("rate_limit", mode="before")
    @classmethod
    def _normalize_rate_limit(cls, value: str) -> str:
        return value.strip().lower()

    @field_validator("admin_token")
    @classmethod
    def _validate_admin_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token is not None and len(token.get_secret_value()) < MIN_ADMIN_TOKEN_LENGTH:
            raise ValueError(f"use at least {MIN_ADMIN_TOKEN_LENGTH} characters")
        return token

    @field_validator("public_url")
    @classmethod
    def _validate_public_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise ValueError("give an absolute URL, such as https://grades.example.edu")
        return url.rstrip("/")
