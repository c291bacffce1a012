"""The long-lived LTI objects, and the FastAPI dependency that provides them."""

from typing import Annotated

from fastapi import Depends, Request

from seedgrade.http.app_state import AppState
from seedgrade.lti.id_tokens import IdTokenVerifier
from seedgrade.lti.outbound.outbox_worker import OutboxWorker
from seedgrade.lti.outbound.service_client import LtiServiceClient
from seedgrade.rate_limit import RateLimiter

# Logins are stored before authentication, so they are limited for each client address. The limit
# allows 500 students behind one address to launch twelve times each.
MAX_LOGINS_PER_MINUTE = 6000


class LtiState:
    """The services, HTTP client, token verifier and outbox worker of one application."""

    def __init__(self, app_state: AppState) -> None:
        self.services = app_state.services
        self.lms = app_state.services.lms
        self.service_client = LtiServiceClient(self.lms.signing_keys)
        self.verifier = IdTokenVerifier(self.service_client)
        self.outbox_worker = OutboxWorker(self.lms, self.service_client)
        is_rate_limited = app_state.settings.rate_limit == "on"
        self.login_rate_limit = RateLimiter(
            MAX_LOGINS_PER_MINUTE if is_rate_limited else None, "logins"
        )

    def close(self) -> None:
        """Refuse new outbound requests, wait for those in flight, and close the connections."""
        self.service_client.stopping = True
        self.outbox_worker.stop()
        self.service_client.close()


async def _provide_lti_state(request: Request) -> LtiState:
    lti: LtiState = request.app.state.lti
    return lti


LtiStateDep = Annotated[LtiState, Depends(_provide_lti_state)]
