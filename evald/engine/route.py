"""How to reach one model at an endpoint, with what its server has taught us so far."""

import asyncio
import os

from msgspec.structs import replace
from yarl import URL

from evald.study.profiles import Profile
from evald.wire.addresses import candidate_urls
from evald.wire.bodies import Secrets
from evald.wire.dialects import DIALECTS, write_request
from evald.wire.faults import Context
from evald.wire.messages import Request
from evald.wire.quirks import Quirks
from evald.wire.responses import ResponseReader


class Route:
    def __init__(self, profile: Profile, base: URL, model: str, context: Context, secrets: Secrets) -> None:
        profile = profile.for_model(model)
        query = profile.query | {
            name: value
            for name, variable in profile.query_variables.items()
            if (value := os.getenv(variable))
        }
        self._dialect = DIALECTS[profile.dialect]
        self._window = 0
        self.urls = candidate_urls(base, profile.api_path, query, self._dialect, model)
        self.quirks = profile.quirks
        self.has_two_cap_fields = profile.dialect == "openai-chat"
        self.reader = ResponseReader(
            self._dialect, replace(context, url=secrets.hide(str(self.urls[0].with_query(None)))), secrets
        )
        self.has_replied = False
        self.takes_schema: bool | None = None
        self.host: str | None = None
        self.finding_out = asyncio.Lock()

    def write(self, request: Request, quirks: Quirks) -> bytes:
        if self._dialect.window_for and request.sampling.context_window is None:
            # It never shrinks, since each change makes the server load the model again.
            self._window = max(self._window, self._dialect.window_for(request))
            request = replace(request, sampling=replace(request.sampling, context_window=self._window))
        return write_request(self._dialect, quirks, request)
