"""`make test-lakehouse`: a Spark cluster, an S3 service and other people's readers, all on this machine."""

import os
import sys

import boto3
import pytest
from moto.server import ThreadedMotoServer
from pyspark.sql import SparkSession


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """A master and two workers, each with an executor in a JVM of its own."""
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1")
    settings = {
        "spark.ui.enabled": "false",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
        "spark.cores.max": "2",
        "spark.sql.shuffle.partitions": "6",
        "spark.sql.adaptive.enabled": "false",  # which would give so few rows to a single task
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate() as session:
        yield session


@pytest.fixture
def bucket(monkeypatch):
    """The address of an empty bucket. The environment leads to it, and to no other host."""
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    settings = {
        "ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "ALLOW_HTTP": "true",
        "REGION": "us-east-1",
        "ACCESS_KEY_ID": "test",
        "SECRET_ACCESS_KEY": "test",
        "EC2_METADATA_DISABLED": "true",
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    name = f"lake-{server.get_host_and_port()[1]}"
    boto3.client("s3").create_bucket(Bucket=name)
    yield f"s3://{name}"
    server.stop()
