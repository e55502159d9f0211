"""Read `LORE_*` settings from the environment and `.env`. `.env.example` explains each one."""

import os
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from memory.errors import InvalidInput


def url_with(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        parts = urlsplit(url)
        if url and (parts.scheme not in schemes or (parts.scheme.startswith("http") and not parts.hostname)):
            raise ValueError(f"must be a URL that starts with {' or '.join(f'{each}://' for each in schemes)}")
        try:
            _ = parts.port
        except ValueError:
            raise ValueError("has a port that is not a number from 0 to 65535") from None
        return url.rstrip("/")

    return AfterValidator(check)


def without_path(url: str) -> str:
    if any(urlsplit(url)[2:]):
        raise ValueError("must be a host with no path, such as https://lore.example.com")
    return url


def default_folder(system: str, variable: str, personal: str) -> Path:
    # Postgres will not run as root, and the account that it runs as cannot enter root's home.
    if os.geteuid() == 0:
        return Path(system, "lore")
    return Path(os.environ.get(variable) or Path.home() / personal, "lore")


Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
WebUrl = Annotated[str, url_with("http", "https")]


class Section(BaseSettings):
    """A group of settings. Each settings module declares its own and passes it to `load`."""

    model_config = SettingsConfigDict(
        env_prefix="LORE_", env_ignore_empty=True, env_file_encoding="utf-8-sig", extra="ignore"
    )


class Core(Section):
    home: Folder = Field(default_factory=lambda: default_folder("/var/lib", "XDG_DATA_HOME", ".local/share"))
    cache: Folder = Field(default_factory=lambda: default_folder("/var/cache", "XDG_CACHE_HOME", ".cache"))
    database_url: Annotated[str, url_with("postgres", "postgresql")] = ""
    redis_url: Annotated[str, url_with("redis", "rediss")] = ""
    secret_key: Annotated[str, Field(min_length=32)] | None = None
    old_secret_key: Annotated[str, Field(min_length=32)] | None = None
    public_url: Annotated[WebUrl, AfterValidator(without_path)] = ""
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)] = "WARNING"
    log_format: Literal["text", "json"] = "text"
    metrics_key: Annotated[str, Field(min_length=16)] | None = None
    alert_minutes: int = Field(default=5, ge=1, le=1440)
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    models_dir: Folder | None = None
    half_life_days: float = Field(default=365, gt=0)
    fading_below: float = Field(default=0.35, ge=0, le=1)
    faded_below: float = Field(default=0.2, ge=0, le=1)
    retention_days: int = Field(default=0, ge=0, le=36500)


def load[S: Section](section: type[S]) -> S:
    env_file = os.environ.get("LORE_ENV_FILE", ".env")
    try:
        return section(_env_file=env_file)  # type: ignore[call-arg]
    except ValidationError as error:
        fault = error.errors()[0]  # its input is left out: it may be a password
        reason = fault["msg"].removeprefix("Value error, ")
        raise InvalidInput(f"LORE_{str(fault['loc'][0]).upper()}: {reason}. See .env.example.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{env_file} is not UTF-8 text. Save it as UTF-8.") from None
