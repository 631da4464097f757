"""What the daemon says of itself."""

from functools import cache
from typing import Any

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from evald.service.config import MEGABYTE
from evald.service.context import Service
from evald.service.openapi import openapi
from evald.service.operations import Operations
from evald.service.outputs import ClientLimits, Health, Offers

operation = Operations()


@cache
def document() -> dict[str, Any]:
    from evald.service.handlers import OPERATIONS  # which these are part of

    return openapi(OPERATIONS)


@operation("GET", "/v1/endpoints")
async def list_endpoints(service: Service, request: web.Request) -> Offers:
    """The endpoints that runs may use, and the limits on a run."""
    limits = service.limits
    return Offers(
        endpoints=list(service.catalog.offers.values()),
        limits=ClientLimits(
            max_cost=limits.cap(None),
            body_bytes=limits.body_mb * MEGABYTE,
            requests_per_run=limits.requests_per_run,
        ),
    )


@operation("GET", "/healthz", public=True, quiet=True)
async def get_health(service: Service, request: web.Request) -> Health:
    """Whether the daemon answers."""
    return Health("ok")


@operation("GET", "/metrics", files={"text/plain": None}, quiet=True)
async def get_metrics(service: Service, request: web.Request) -> web.Response:
    """Metrics for Prometheus."""
    headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
    return web.Response(body=generate_latest(service.metrics.registry), headers=headers)


@operation("GET", "/openapi.json", public=True)
async def get_openapi(service: Service, request: web.Request) -> dict[str, Any]:
    """This document."""
    return document()
