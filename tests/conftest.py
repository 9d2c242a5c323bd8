import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public datasets, which are not part of this repository."""
    folder = os.environ.get("FAIRSPEC_DATA")
    if not folder:
        pytest.skip("set FAIRSPEC_DATA to the folder of public datasets")
    return Path(folder).absolute()


@pytest.fixture
def fairspec_command():
    """Run the command in this process; the result has `exit_code`, `stdout` and `stderr`."""
    from fairspec.cli import command

    def run(*arguments, input=None):
        return CliRunner().invoke(command, [str(argument) for argument in arguments], input, catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    if not (os.environ.get("FAIRSPEC_REQUIRE_SPARK") or (shutil.which("java") and find_spec("pyspark"))):
        pytest.skip("needs Java and pyspark")
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()
