"""Alembic runs this file to learn which connection to use."""

from alembic import context

from shortlist.storage.schema import FORMAT_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=FORMAT_TABLE)
context.run_migrations()
