"""Everything that the second release adds to the schema. Each subject has a script in the folder 0002."""

from pathlib import Path

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for path in sorted(Path(__file__).with_name(revision).glob("*.sql")):
        op.get_bind().exec_driver_sql(path.read_text(encoding="utf-8"), execution_options={"no_parameters": True})
