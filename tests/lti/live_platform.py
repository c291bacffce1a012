"""An `LtiFixture` whose service runs in a separate process."""

import contextlib

from seedgrade.catalog import Catalog
from seedgrade.courses.services import CourseServices
from seedgrade.settings import Settings
from tests.lti.lti_fixture import LtiFixture


@contextlib.contextmanager
def open_live_lti_fixture(server, lms, database_url=None):
    with CourseServices(
        Settings(data_dir=server.data_dir, database_url=database_url), Catalog()
    ) as services:
        yield LtiFixture(lms, services, server.create_client)
