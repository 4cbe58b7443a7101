"""Durably committed answers over REST, beside `GET /healthz` on the same server and core."""

import asyncio
import json
import random
import sys
import time
from statistics import median
from typing import Any

import uvloop

from benchmarks.stage import DATABASES, Stage, option_chosen, staged_on_one_core
from benchmarks.wire import Connection
from cutline.cli.output import print_table

CONNECTIONS = 64
ATTEMPTS_EACH = 4
HEALTH_CHECKS_EACH = 150
ROUNDS = 7
TARGETS = {"sqlite": "1/7", "postgresql": "1/11"}


async def check_health(connection: Connection) -> int:
    for _ in range(HEALTH_CHECKS_EACH):
        assert (await connection.ask("GET", "/healthz")).status == 200
    return HEALTH_CHECKS_EACH


async def start(
    connection: Connection, stage: Stage, headers: str, examinee: str
) -> dict[str, Any]:
    path, body = f"/api/v1/exams/{stage.exam['id']}/attempts", json.dumps({"examinee": examinee})
    attempt: dict[str, Any] = json.loads((await connection.ask("POST", path, headers, body)).body)
    return attempt


async def answer_all(connection: Connection, headers: str, waiting: list[dict[str, Any]]) -> int:
    count = 0
    while waiting:
        attempt = waiting.pop()
        chance = random.Random(attempt["examinee"])
        ability = chance.uniform(0.3, 0.9)
        while step := attempt["step"]:
            name = step["items"][0]["item"]
            option = option_chosen(int(name[1:]), chance.random() < ability)
            path = f"/api/v1/attempts/{attempt['id']}/steps/{step['number']}"
            body = json.dumps({"answers": {name: str(option)}})
            reply = await connection.ask("PUT", path, headers, body)
            assert reply.status == 200, reply.body
            attempt, count = json.loads(reply.body), count + 1
    return count


async def per_second(work: list[Any]) -> float:
    began = time.perf_counter()
    return float(sum(await asyncio.gather(*work)) / (time.perf_counter() - began))


async def one_round(stage: Stage, number: int) -> tuple[float, float]:
    headers = f"Authorization: Bearer {stage.key}\r\nContent-Type: application/json\r\n"
    connections = [await Connection.open(stage.server.port) for _ in range(CONNECTIONS)]
    waiting = []
    for turn in range(ATTEMPTS_EACH):
        names = (f"{number}-{turn}-{seat}" for seat in range(CONNECTIONS))
        starts = (
            start(c, stage, headers, name) for c, name in zip(connections, names, strict=True)
        )
        waiting += await asyncio.gather(*starts)
    health = await per_second([check_health(each) for each in connections])
    answers = await per_second([answer_all(each, headers, waiting) for each in connections])
    for connection in connections:
        connection.close()
    return health, answers


def measure(database: str) -> list[str]:
    with staged_on_one_core(database) as stage:
        rounds = [uvloop.run(one_round(stage, number)) for number in range(ROUNDS)]
    health, answers = map(median, zip(*rounds, strict=True))
    ratio = f"1/{median(health / answers for health, answers in rounds):.1f}"
    return [database, f"{answers:,.0f}", f"{health:,.0f}", ratio, TARGETS[database]]


def main() -> None:
    print_table(
        "Requests a second: one worker on one core, default design, 600 items",
        ["Database", "Answers", "/healthz", "Ratio", "Target"],
        [measure(database) for database in sys.argv[1:] or DATABASES],
    )


if __name__ == "__main__":
    main()
