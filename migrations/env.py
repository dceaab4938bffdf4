"""Alembic's entry point. `polish-bank migrate` hands it a connection that is inside a locked transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
