"""Everything that the fourth release adds to the schema. Each subject has a script in the folder 0004."""

from pathlib import Path

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for path in sorted(Path(__file__).with_name(revision).glob("*.sql")):
        op.get_bind().exec_driver_sql(path.read_text(encoding="utf-8"), execution_options={"no_parameters": True})
