"""Alembic's entry point. `polish-bank migrate` hands it a connection that is inside a locked transaction."""

from alembic import context

attributes = context.config.attributes
# Without a schema, Alembic would take any application's alembic_version that is on the search path.
context.configure(connection=attributes["connection"], version_table_schema=attributes["schema"])
context.run_migrations()
