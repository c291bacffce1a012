"""Endpoints for liveness, readiness and metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from seedgrade.http.api_dependencies import PROBLEM_RESPONSES
from seedgrade.http.app_state import AppStateDep, ServicesDep

router = APIRouter(tags=["Operating"], responses=PROBLEM_RESPONSES)


@router.get("/healthz", name="health")
async def check_health() -> dict[str, str]:
    """Report that the process is alive, even while the database is down."""
    return {"status": "ok"}


@router.get("/readyz", name="readiness")
def check_readiness(services: ServicesDep) -> dict[str, str]:
    """Report that the database responds, or respond with 503."""
    services.ping()
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse, name="metrics")
def get_metrics(app_state: AppStateDep) -> Response:
    """Return Prometheus metrics. No label identifies a person or a course."""
    return Response(app_state.metrics.render_exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
