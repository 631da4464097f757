"""The least that a Python client can do: bare aiohttp, orjson and uvloop, with one write per reply."""

import asyncio
import resource
from pathlib import Path
from typing import BinaryIO

import aiohttp
import orjson
import uvloop
from job import CONCURRENCY, URL, prompts_and_keys


async def main(journal: BinaryIO) -> int:
    work = prompts_and_keys(orjson.loads)
    url = f"{URL}/chat/completions"

    async def worker() -> int:
        right = 0
        for prompt, key in work:
            body = orjson.dumps({"model": "mock", "messages": [{"role": "user", "content": prompt}]})
            async with session.post(url, data=body) as response:
                reply = orjson.loads(await response.read())
            journal.write(orjson.dumps(reply, option=orjson.OPT_APPEND_NEWLINE))
            right += f"Answer: {key}" in reply["choices"][0]["message"]["content"]
        return right

    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(
        connector=connector, headers={"Content-Type": "application/json"}
    ) as session:
        return sum(await asyncio.gather(*(worker() for _ in range(CONCURRENCY))))


_, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, CONCURRENCY + 64), most_files))
with Path("replies.jsonl").open("wb", buffering=0) as file:
    print(uvloop.run(main(file)))
