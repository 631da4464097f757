"""Bodies in and files out, a piece at a time."""

import asyncio
import hashlib
import os
from collections.abc import AsyncIterator
from pathlib import Path
from typing import BinaryIO

from aiohttp import HttpVersion11, web
from aiohttp.http import HttpProcessingError

from evald.service.config import MEGABYTE
from evald.service.inputs import Shape, decoded
from evald.service.problems import Refusal
from evald.store.layout import storage_error

MEDIA_TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
    "html": "text/html",
    "zip": "application/zip",
}
_PATIENCE_SECONDS = 60  # for a client that has stopped sending or reading
_PIECE = 1 << 18


async def _pieces(request: web.Request, megabytes: int) -> AsyncIterator[bytes]:
    too_large = f"the body is larger than the limit of {megabytes:,} MB"
    if (request.content_length or 0) > megabytes * MEGABYTE:
        raise Refusal(413, too_large)
    if request.headers.get("Content-Encoding", "identity").lower() != "identity":
        raise Refusal(415, "send the body as it is, with no Content-Encoding")
    if request.headers.get("Content-Type", "").lower().startswith("multipart/"):
        raise Refusal(415, "send the content as the whole body, as curl's --data-binary does, not as a form")
    if request.headers.get("Expect", "").lower() == "100-continue" and request.version == HttpVersion11:
        assert request.transport
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    size = 0
    while True:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                piece = await request.content.read(_PIECE)
        except TimeoutError:
            raise Refusal(408, f"nothing of the body came for {_PATIENCE_SECONDS} s") from None
        except (ConnectionError, HttpProcessingError, web.RequestPayloadError):
            raise Refusal(400, "the body was cut off or malformed") from None
        if not piece:
            return
        if (size := size + len(piece)) > megabytes * MEGABYTE:
            raise Refusal(413, too_large)
        yield piece


async def small_json(request: web.Request, shape: type[Shape]) -> Shape:
    return decoded(b"".join([piece async for piece in _pieces(request, 1)]) or b"{}", shape)


async def receive(request: web.Request, path: Path, megabytes: int) -> str:
    """Returns the body's hash."""
    digest = hashlib.sha256()

    def keep(file: BinaryIO, piece: bytes) -> None:
        digest.update(piece)
        file.write(piece)

    try:
        with path.open("wb") as file:
            async for piece in _pieces(request, megabytes):
                await asyncio.to_thread(keep, file, piece)
    except OSError as error:
        raise storage_error(path, error) from None
    return digest.hexdigest()


async def send(request: web.Request, response: web.StreamResponse, content: bytes) -> None:
    """Waits for this client alone. Raises ConnectionError if it has gone or stopped reading."""
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await response.write(content)
    except TimeoutError:
        if request.transport:
            request.transport.abort()
        raise ConnectionResetError from None


async def download(
    request: web.Request, path: Path, name: str, *, whole_lines: bool = False
) -> web.StreamResponse:
    """`whole_lines` leaves out a last line that is still being written."""
    response = web.StreamResponse(headers={"Content-Disposition": f'attachment; filename="{name}"'})
    response.content_type = kind = MEDIA_TYPES[name.rpartition(".")[2]]
    if kind.startswith("text/"):
        response.charset = "utf-8"
    with await asyncio.to_thread(path.open, "rb") as file:
        left = os.fstat(file.fileno()).st_size
        response.content_length = left = (
            await asyncio.to_thread(_lines_end, file, left) if whole_lines else left
        )
        await response.prepare(request)
        while left and (piece := await asyncio.to_thread(file.read, min(left, _PIECE))):
            await send(request, response, piece)
            left -= len(piece)
    await response.write_eof()
    return response


def _lines_end(file: BinaryIO, size: int) -> int:
    while size:
        start = max(size - _PIECE, 0)
        if (last := os.pread(file.fileno(), size - start, start).rfind(b"\n")) >= 0:
            return start + last + 1
        size = start
    return 0
