"""The owner's settings: one TOML file, validated when the box starts."""

import re
import tomllib
from datetime import time
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Meta, Struct

from appliance.client.text_files import decode
from appliance.core import files
from appliance.core.access import Role
from appliance.core.errors import Invalid
from appliance.core.names import fold_name

FILE_NAME = "commonplace.toml"

_Model = Annotated[str, Meta(min_length=1, description="A name from the catalogue, or the path of a GGUF file.")]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class ServerSettings(Section, frozen=True):
    host: Annotated[str, Meta(min_length=1, description='The address to listen on; "0.0.0.0" is the whole LAN.')] = (
        "127.0.0.1"
    )
    port: Annotated[int, Meta(ge=0, le=65535, description="The port; 0 takes any free one.")] = 7350
    requests_per_minute: Annotated[int, Meta(ge=10, description="The most that one key may make.")] = 120_000
    quota_mb: Annotated[
        int, Meta(ge=0, description="The most that one key may store. 0 is a twentieth of the disk, up to 2,000 MB.")
    ] = 0
    timezone: Annotated[str, Meta(description='Such as "Europe/Berlin". Empty is the machine\'s own.')] = ""
    tls_certificate: Annotated[str, Meta(description="A PEM file. With one, the port speaks HTTPS only.")] = ""
    tls_key: Annotated[str, Meta(description="Its private key, unless that is in the same file.")] = ""

    def __post_init__(self) -> None:
        try:
            _ = self.zone
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"unknown timezone {self.timezone!r}; use a name such as Europe/Berlin") from None

    @property
    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None


class ModelSettings(Section, frozen=True):
    embedder: _Model = "granite-embedding-107m-multilingual"
    reranker: _Model = "ms-marco-MiniLM-L6-v2"
    judge: _Model = "nli-MiniLM2-L6-H768"
    grader: _Model = "flan-t5-base"
    advisor: Annotated[
        str, Meta(description="The night model. Empty is a chat model that has been pulled. For none, name the grader.")
    ] = ""
    fetch: Annotated[bool, Meta(description="Fetch missing models in the background when the server starts.")] = True


class ModelServerSettings(Section, frozen=True):
    url: Annotated[
        str,
        Meta(
            pattern=r"^(https?://[^\s/@?#]+(/[^\s?#]*)?)?\Z",
            description="An OpenAI-compatible address for the night's work, such as http://desktop:11434/v1. "
            "Your notes will be sent there, except private and held ones. Empty sends nothing.",
            extra={"form": "Start the address with http:// or https://, and leave out any user name, ? or #."},
        ),
    ] = ""
    model: Annotated[str, Meta(description="The server's name for the model.")] = ""
    key: Annotated[
        str,
        Meta(
            pattern=r"^[!-~]*\Z",
            description="Its API key, if it needs one.",
            extra={"secret": True, "form": "A key has only plain letters, digits and signs, with no space."},
        ),
    ] = ""
    seconds: Annotated[float, Meta(gt=0, le=3600, description="The longest wait for one answer.")] = 120.0

    def __repr__(self) -> str:
        return f"ModelServerSettings(url={self.url!r}, model={self.model!r})"


class DreamSettings(Section, frozen=True):
    nightly: Annotated[bool, Meta(description="Dream every night. A dream on demand works either way.")] = True
    at: Annotated[
        str,
        Meta(
            pattern=r"^([01]?\d|2[0-3]):[0-5]\d$",
            description="The local time, as HH:MM.",
            extra={"form": "Write the time from 00:00 to 23:59, such as 03:00."},
        ),
    ] = "02:00"
    minutes: Annotated[float, Meta(gt=0, le=1200, description="The time limit. The rest waits a night.")] = 60.0
    threads: Annotated[int, Meta(ge=1, le=64, description="Threads for the models of a dream.")] = 1
    check_minutes: Annotated[
        float, Meta(ge=0, le=1440, description="How often new notes are checked for conflicts by day; 0 is never.")
    ] = 2.0
    general_project: Annotated[
        str, Meta(description="Where notes go that are distilled from history entries without a project.")
    ] = "general"
    ask_first: Annotated[tuple[str, ...], Meta(description="Projects in which dreams only propose.")] = ()

    @property
    def asking_first(self) -> set[str]:
        return set(map(fold_name, self.ask_first))

    @property
    def local_time(self) -> time:
        return time.fromisoformat(self.at.zfill(5))


class BoardSettings(Section, frozen=True):
    roll_after_days: Annotated[int, Meta(ge=1, le=3650, description="When an event moves into a compressed file.")] = 30
    heartbeat_seconds: Annotated[float, Meta(gt=0, le=3600, description="The longest silence on a stream.")] = 15.0
    streams_per_key: Annotated[int, Meta(ge=1, description="Streams and long polls that a key may have open.")] = 64


_Days = Annotated[int, Meta(ge=7, le=36500, description="Days without a change, a reading or a citation.")]


class AgeSettings(Section, frozen=True):
    fact_days: _Days = 180
    task_days: _Days = 45


class BackupSettings(Section, frozen=True):
    nightly: Annotated[bool, Meta(description="Take a backup every night, before the dream.")] = True
    folder: Annotated[str, Meta(description="Best on another disk. Empty is a folder beside the data folder.")] = ""
    keep: Annotated[int, Meta(ge=1, description="How many nightly backups are kept, and how many taken on demand.")] = 7
    remind_days: Annotated[
        int, Meta(ge=0, le=3650, description="Say so when no copy has left the box for this long; 0 is never.")
    ] = 7


class WebhookSettings(Section, frozen=True):
    url: Annotated[
        str,
        Meta(
            pattern=r"^(https?://[^\s/]+\S*)?$",
            description="Where to post what needs you. Empty is nowhere.",
            extra={"form": "Start the address with http:// or https://, and use no spaces."},
        ),
    ] = ""
    format: Annotated[Literal["text", "json"], Meta(description="text suits ntfy, and json Home Assistant.")] = "text"


class Settings(Section, frozen=True):
    server: ServerSettings = ServerSettings()
    models: ModelSettings = ModelSettings()
    model_server: ModelServerSettings = ModelServerSettings()
    dream: DreamSettings = DreamSettings()
    board: BoardSettings = BoardSettings()
    ages: AgeSettings = AgeSettings()
    backup: BackupSettings = BackupSettings()
    webhook: WebhookSettings = WebhookSettings()
    roles: dict[str, Role] = {}


def load_settings(data: Path) -> Settings:
    """Read the settings, writing a commented file of the defaults where there is none."""
    path = data / FILE_NAME
    if not path.exists():
        files.write(path, default_file().encode())
    text, assumed = decode(path.read_bytes())
    if assumed:
        raise Invalid(f"{path} is not UTF-8 text, which TOML must be. Save it as UTF-8.")
    try:
        return msgspec.convert(tomllib.loads(re.sub(r"\r\n?", "\n", text)), Settings)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise Invalid(f"{path}: {error}. Correct it, or move the file away to get one with the defaults.") from None


def default_file() -> str:
    """Every setting with its default, commented out so that the defaults of a later release apply."""
    lines = ["# Commonplace's settings. Remove the # before a setting to change it, then restart the server."]
    for section in msgspec.structs.fields(Settings):
        if not isinstance(section.default, Section):
            continue
        lines += ["", f"[{section.name}]"]
        for field in msgspec.structs.fields(section.default):
            lines.append(f"## {field.type.__metadata__[0].description}")
            lines.append(f"# {field.name} = {msgspec.json.encode(field.default).decode()}")
    lines += ["", "## A role limits what a key may write: commonplace key add NAME --role curator"]
    lines += [
        "# [roles.curator]",
        '# places = ["global", "project", "task", "private"]',
        '# kinds = ["fact", "decision"]',
    ]
    return "\n".join(lines) + "\n"
