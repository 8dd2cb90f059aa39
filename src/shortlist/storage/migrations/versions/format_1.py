"""The first format: studies, their logs and their records."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "shortlist_studies",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("outline", "settings", "progress")),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("length", "snapshot")),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("created", "updated")),
    )
    op.create_table(
        "shortlist_events",
        sa.Column("study", sa.Integer, sa.ForeignKey("shortlist_studies.id"), primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("ticket", sa.BigInteger, nullable=False),
        sa.Column("candidate", sa.Integer, nullable=False),
        sa.Column("result", sa.Text),
        sa.Column("cause", sa.Text),
        sa.Column("draw", sa.BigInteger, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("expires", sa.Double),
        sqlite_with_rowid=False,
    )
    op.create_index("shortlist_events_by_ticket", "shortlist_events", ["study", "ticket", "number"])
    op.create_table(
        "shortlist_records",
        sa.Column("study", sa.Integer, sa.ForeignKey("shortlist_studies.id"), primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
