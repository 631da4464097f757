"""Send requests through the real transport to a fake server."""

import asyncio

from evald.engine.http import HttpBackend
from evald.study.profiles import load_profile
from evald.study.settings import Endpoint
from evald.wire.messages import Failure, Message, Request, Sampling

SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": "string", "enum": ["A", "B"]}},
    "required": ["answer"],
    "additionalProperties": False,
}


def request(model="m", *, turns=("Which?",), cap=4096, schema=None, logprobs=False, **sampling):
    messages = tuple(Message(("user", "assistant")[index % 2], text) for index, text in enumerate(turns))
    return Request(model, messages, cap, Sampling(**sampling), schema, logprobs)


def origin(server):
    return f"http://127.0.0.1:{server.port}"


def endpoint(provider, url):
    profile = load_profile(provider)
    return Endpoint(
        name=provider, provider=provider, profile=profile, base_url=url, key_variables=profile.key_variables
    )


def send_all(provider, url, requests, *, together=False):
    """The `Delivery` or the `Failure` of each, from one backend."""

    async def outcome(backend, one):
        try:
            return await backend.send(one)
        except Failure as failure:
            return failure

    async def main():
        backend = HttpBackend(endpoint(provider, url))
        try:
            if together:
                return await asyncio.gather(*(outcome(backend, one) for one in requests))
            return [await outcome(backend, one) for one in requests]
        finally:
            await backend.close()

    return asyncio.run(main())


def send(server, provider="local", *arguments, **options):
    return send_all(provider, server.url, [request(*arguments, **options)])[0]
