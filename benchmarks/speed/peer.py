"""pydantic-evals, with the floor's own HTTP client. Its cases are built in memory, and it writes no file."""

import asyncio
import sys

import aiohttp
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected

from benchmarks.speed.workload import AT_ONCE, ask, expected, utterance


async def main(url: str, count: int) -> None:
    async def task(words: str) -> list:
        return await ask(session, url, words)

    cases = [Case(name=str(n), inputs=utterance(n), expected_output=expected(n)) for n in range(count)]
    dataset = Dataset(name="timers", cases=cases, evaluators=[EqualsExpected()])
    async with aiohttp.ClientSession() as session:
        report = await dataset.evaluate(task, max_concurrency=AT_ONCE, progress=False)
    assert sum(case.assertions["EqualsExpected"].value for case in report.cases) == count


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2])))
