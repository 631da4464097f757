"""When the next request to an endpoint may go."""

from evald.engine.pacing.pacer import EndpointPacer, ModelPacer
from evald.engine.pacing.ticket import Ticket

__all__ = ["EndpointPacer", "ModelPacer", "Ticket"]
