import contextlib
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from seedgrade.courses.lms import deliveries
from seedgrade.lti.outbound import outbox_worker
from tests.lti.lti_fixture import LtiFixture
from tests.lti.strict_platform import StrictLms


@pytest.fixture
def create_lms():
    with contextlib.ExitStack() as stack:
        yield lambda *options: stack.enter_context(contextlib.closing(StrictLms(*options)))


@pytest.fixture
def app(create_lms, make_app, monkeypatch):
    """The application. It depends on `create_lms`, so it stops before the mock LMSs do."""
    monkeypatch.setattr(outbox_worker, "POLL_INTERVAL_SECONDS", 0.02)
    return make_app().app


@pytest.fixture
def create_lti_fixture(app, create_lms):
    def create_browser():
        return TestClient(app, base_url="http://localhost:8000", follow_redirects=False)

    def create(lms, *registration):
        lms = create_lms(lms) if isinstance(lms, str) else lms
        return LtiFixture(lms, app.state.services.services, create_browser, *registration)

    return create


@pytest.fixture
def moodle(create_lti_fixture):
    return create_lti_fixture("moodle").register_platform()


@pytest.fixture
def canvas(create_lti_fixture):
    return create_lti_fixture("canvas").register_platform()


@pytest.fixture(params=["moodle", "canvas"])
def lti(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def no_retry_delay(monkeypatch):
    """Make delivery retries almost immediate."""
    monkeypatch.setattr(deliveries, "RESEND_DELAY", timedelta(0))
    monkeypatch.setattr(deliveries.random, "uniform", lambda *_: 0.01)


@pytest.fixture(scope="session")
def answer_key(hw1):
    return hw1.grader.compute_answer_key()
