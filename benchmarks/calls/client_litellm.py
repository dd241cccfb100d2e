"""The baseline: litellm in a bare loop, which renders, stores and parses nothing.

Usage: client_litellm.py URL BODIES_FILE IN_FLIGHT
"""

import asyncio
import json
import os
import sys
from pathlib import Path

from stopwatch import timed


async def main(url, bodies, in_flight):
    os.environ.update(
        LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="True", LITELLM_MODE="PRODUCTION"
    )
    import litellm

    async def work(some):
        for body in some:
            await litellm.acompletion(**body, api_base=url, api_key="none", max_retries=0)

    await work(bodies[:1])
    with timed(len(bodies)):
        remaining = iter(bodies)
        await asyncio.gather(*(work(remaining) for _ in range(in_flight)))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], json.loads(Path(sys.argv[2]).read_text()), int(sys.argv[3])))
