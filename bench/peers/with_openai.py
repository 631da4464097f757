"""The openai SDK on aiohttp, the faster of its two transports, with one write per reply."""

import asyncio
from pathlib import Path
from typing import BinaryIO

from job import CONCURRENCY, URL, prompts_and_keys
from openai import AsyncOpenAI, DefaultAioHttpClient


async def main(journal: BinaryIO) -> int:
    work = prompts_and_keys()

    async def worker() -> int:
        right = 0
        for prompt, key in work:
            messages = [{"role": "user", "content": prompt}]
            reply = await client.chat.completions.create(model="mock", messages=messages)
            journal.write(reply.model_dump_json().encode() + b"\n")
            right += f"Answer: {key}" in reply.choices[0].message.content
        return right

    async with AsyncOpenAI(base_url=URL, api_key="mock", http_client=DefaultAioHttpClient()) as client:
        return sum(await asyncio.gather(*(worker() for _ in range(CONCURRENCY))))


with Path("replies.jsonl").open("wb", buffering=0) as file:
    print(asyncio.run(main(file)))
