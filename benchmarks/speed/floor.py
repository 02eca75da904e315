"""The floor: send each request and compare the answer, with no suite to load and no results to keep."""

import asyncio
import sys

import aiohttp

from benchmarks.speed.workload import AT_ONCE, ask, expected, utterance


async def main(url: str, count: int) -> None:
    numbers = iter(range(count))

    async def work() -> None:
        for number in numbers:
            assert await ask(session, url, utterance(number)) == expected(number)

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work() for _ in range(AT_ONCE)))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2])))
