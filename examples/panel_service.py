"""A small web service that answers with a panel, and learns from the answers that turn out right.

python examples/panel_service.py RUN [PORT]

POST /ask    {"question": ..., "options": [...], "id": ...}  gives the answer, its confidence and a ticket
POST /learn  {"ticket": ..., "gold": "B"}                    gives the members' new weights
"""

import sys
import uuid
from collections.abc import AsyncIterator
from typing import Any

import anyio.to_thread
from aiohttp import web

import beacof

MOST_TICKETS = 10_000


def service(run: str) -> web.Application:
    panel = beacof.Panel.load(run)
    decisions: dict[str, beacof.Decision] = {}

    async def opened(_: web.Application) -> AsyncIterator[None]:
        async with panel:
            yield

    async def ask(request: web.Request) -> web.Response:
        body = await request.json()
        decision = await panel.ask(body["question"], body["options"], id=body.get("id"))
        decisions[ticket := uuid.uuid4().hex] = decision
        if len(decisions) > MOST_TICKETS:
            del decisions[next(iter(decisions))]
        return web.json_response(
            {"answer": decision.answer, "confidence": decision.confidence, "ticket": ticket}
        )

    async def learn(request: web.Request) -> web.Response:
        body = await request.json()
        panel.learn(decisions[body["ticket"]], body["gold"])
        del decisions[body["ticket"]]
        await anyio.to_thread.run_sync(panel.save, run)  # so that a restart goes on from here
        return web.json_response(panel.weights)

    @web.middleware
    async def explaining(request: web.Request, handler: Any) -> Any:
        try:
            return await handler(request)
        except KeyError as error:
            return web.json_response({"error": f"{error} is missing or unknown."}, status=400)
        except (ValueError, TypeError) as error:  # beacof.InputError is a ValueError
            return web.json_response({"error": str(error)}, status=400)
        except beacof.BeacofError as error:
            return web.json_response({"error": str(error)}, status=503)

    app = web.Application(middlewares=[explaining])
    app.add_routes([web.post("/ask", ask), web.post("/learn", learn)])
    app.cleanup_ctx.append(opened)
    return app


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    web.run_app(service(sys.argv[1]), host="127.0.0.1", port=int(sys.argv[2]) if sys.argv[2:] else 8000)
