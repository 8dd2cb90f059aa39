"""Brings a database up to the current format, inside the caller's transaction."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

from shortlist.storage.schema import FORMATS


def upgrade(connection: Connection, found: str | None) -> None:
    if found == FORMATS[-1]:
        return  # Another process came first.
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
