"""Postgres clusters, and databases in them."""

import shutil
import uuid
from contextlib import contextmanager

import psycopg

from polish_bank_api.postgres.connect import connect
from polish_bank_api.postgres.local.cluster import Cluster
from polish_bank_api.postgres.migrate import migrate
from polish_bank_api.settings import read_settings

# For every test that is not about durability. No test's database lives long enough to need a vacuum.
NOT_DURABLE = "fsync = off\nfull_page_writes = off\nautovacuum = off\nshared_buffers = 32MB\n"
TEMPLATE = "migrated"


@contextmanager
def running_cluster(folder, settings=NOT_DURABLE):
    cluster = Cluster(folder / "postgres", read_settings().postgres_bin)
    cluster.create()
    (cluster.data / "pg_hba.conf").write_text("local all all trust\nlocal replication all trust\n")
    with (cluster.data / "postgresql.conf").open("a") as file:
        file.write(settings)
    cluster.start()
    try:
        yield cluster
    finally:
        if cluster.data.exists() and cluster.is_running():
            cluster.stop("immediate")  # a checkpoint would sync every file of every test's database
        shutil.rmtree(cluster.data / "base", ignore_errors=True)


def new_database(cluster, options=""):
    name = f"test_{uuid.uuid4().hex[:12]}"
    with psycopg.connect(cluster.url("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} {options}")
    return name


def add_template(cluster):
    """For a cluster that is never stopped."""
    cluster.administrator = psycopg.connect(cluster.url("postgres"), autocommit=True)
    cluster.administrator.execute(f"CREATE DATABASE {TEMPLATE}")
    with connect(cluster.url(TEMPLATE), migrated=False) as connection:
        migrate(connection)
    return cluster


def migrated_database(cluster):
    """A copy of the template, which takes a fraction of the time that migrating does."""
    name = f"test_{uuid.uuid4().hex[:12]}"
    cluster.administrator.execute(f"CREATE DATABASE {name} TEMPLATE {TEMPLATE} STRATEGY file_copy")
    return name
