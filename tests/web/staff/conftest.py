import pytest

from tests.web.staff.deployments import deployed_server, deployment
from tests.web.staff.staff_client import StaffClient

__all__ = ["deployed_server", "deployment"]


@pytest.fixture
def staff_client(make_app):
    return StaffClient(make_app())
