import subprocess
import sys

IMPORT_DOMAIN_SCRIPT = """
import importlib, pkgutil, sys

# Make lazy imports eager, because the Gradescope bundle includes their modules too.
sys.set_lazy_imports_filter(lambda *_: False)
from seedgrade.courses import domain

for module in pkgutil.iter_modules(domain.__path__, f"{domain.__name__}."):
    importlib.import_module(module.name)
print(*sys.modules)
"""


def test_domain_package_imports_no_database_code():
    command = [sys.executable, "-c", IMPORT_DOMAIN_SCRIPT]
    modules = subprocess.check_output(command, text=True).split()
    assert "seedgrade.courses.domain.attempts" in modules
    assert not {"seedgrade.store", "sqlalchemy", "alembic", "psycopg"} & set(modules)
