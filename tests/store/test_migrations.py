import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from seedgrade.errors import UserError
from seedgrade.store.database import Database
from seedgrade.store.migrations import migrate_database
from seedgrade.store.tables import metadata

MIGRATION_SCRIPT = """
import sys
from seedgrade.store.database import Database
from seedgrade.store.migrations import migrate_database

print(flush=True)
sys.stdin.read()
migrate_database(Database(sys.argv[1]))
"""


def test_migrations_produce_the_declared_schema(database_url):
    with closing(Database(database_url)) as database:
        migrate_database(database)
        migrate_database(database)
        with database.read() as connection:
            assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_replicas_can_migrate_concurrently(database_url):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    replicas = [
        subprocess.Popen([sys.executable, "-c", MIGRATION_SCRIPT, database_url], **pipes)
        for _ in range(3)
    ]
    for replica in replicas:
        replica.stdout.readline()
    for replica in replicas:
        replica.stdin.close()
    for replica in replicas:
        with replica:
            assert (replica.stderr.read(), replica.wait()) == (b"", 0)


def test_unknown_revision_is_rejected(database_url):
    with closing(Database(database_url)) as database:
        migrate_database(database)
        with database.write("test") as connection:
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'future'")
        with pytest.raises(UserError, match="later version"):
            migrate_database(database)
