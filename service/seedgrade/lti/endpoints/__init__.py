"""The HTTP endpoints of the LTI tool."""

from fastapi import FastAPI

from seedgrade.lti.endpoints import api, launch, login, picker, registration, sign_in, staff


def install_lti_endpoints(app: FastAPI) -> None:
    """Add the LTI endpoints to `app`."""
    app.include_router(api.router)
    for endpoint_module in (login, launch, picker, registration, sign_in, staff):
        app.include_router(endpoint_module.router, include_in_schema=False)
