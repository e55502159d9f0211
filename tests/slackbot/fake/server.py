"""A strict Slack on loopback: the Web API, response URLs and Socket Mode, for any number of teams."""

import asyncio
import json
import threading
import time
import uuid
from itertools import count

from aiohttp import WSMsgType, web

from tests.slackbot.fake import files
from tests.slackbot.fake.methods import METHODS, Refusal, check_message
from tests.slackbot.fake.team import Team


class FakeSlack:
    """An unacked event is sent again after each of `retry_delays`, which Slack has as 0, 60 and 300 seconds."""

    def __init__(self, retry_delays=(0, 1, 5), ack_seconds=3):
        self.retry_delays, self.ack_seconds = retry_delays, ack_seconds
        self.teams, self.waiting, self.serial = {}, {}, count(1)
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, name="fake-slack", daemon=True).start()
        self.run(self.start()).result()

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop)

    async def start(self):
        app = web.Application()
        app.router.add_post("/api/{method}", self.api)
        app.router.add_post("/respond/{team}/{key}", self.respond)
        app.router.add_get("/link/{team}", self.link)
        app.router.add_route("*", "/files/{team}/{file}", self.file)
        self.runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", 0).start()
        self.host = f"127.0.0.1:{self.runner.addresses[0][1]}"
        self.api_url = f"http://{self.host}/api"

    def close(self):
        self.run(self.runner.cleanup()).result()
        self.loop.call_soon_threadsafe(self.loop.stop)

    def team(self, name, **options):
        team = Team(self, name, f"{next(self.serial)}", **options)
        self.teams[team.key] = team
        return team

    async def api(self, request):
        name, token = request.match_info["method"], request.headers.get("Authorization", "").removeprefix("Bearer ")
        arguments = await request.json() if request.content_type == "application/json" else dict(await request.post())
        team = next((each for each in self.teams.values() if token in (each.bot_token, each.app_token)), None)
        if team is None:
            return web.json_response({"ok": False, "error": "invalid_auth"})
        team.calls.append((name, arguments))
        fault = team.next_fault(name)
        if wait := team.wait_for(name, fault):
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": wait})
        if fault == 500:
            return web.Response(status=500, text="Server error")
        try:
            if isinstance(fault, str) and fault != "lost":
                raise Refusal(fault)
            with team.lock:
                reply = json.dumps({"ok": True} | self.answer(team, token, name, arguments))
        except Refusal as refusal:
            reply = json.dumps({"ok": False, "error": refusal.code} | refusal.more)
        if fault == "lost":  # Slack did the work, and the reply never arrives
            request.transport.abort()
        return web.json_response(text=reply, headers={"X-OAuth-Scopes": ",".join(team.scopes)})

    def answer(self, team, token, name, arguments):
        if not team.is_installed and token == team.bot_token:
            raise Refusal("account_inactive")
        if (method := METHODS.get(name)) is None:
            team.violations.append(f"{name} is not a known method")
            raise Refusal("unknown_method")
        if (token == team.app_token) != (name == "apps.connections.open"):
            raise Refusal("not_allowed_token_type")
        if unknown := arguments.keys() - method.arguments:
            team.violations.append(f"{name} takes no {unknown}")
        if method.scope:
            team.need_scope(method.scope)
        return method.run(team, arguments)

    async def respond(self, request):
        team, body = self.teams[request.match_info["team"]], await request.json()
        grant = team.response_urls[request.match_info["key"]]
        if grant["uses"] >= 5 or time.time() > grant["expires"]:
            return web.Response(status=404, text="expired_url")
        try:
            check_message(team, body)
        except Refusal as refusal:
            return web.Response(status=400, text=refusal.code)
        if body.get("response_type") != "ephemeral" or body.get("replace_original") is not False:
            team.violations.append("a response may be seen by others, or replace their card")
        grant["uses"] += 1
        team.ephemerals.append(body | {"user": grant["user"], "channel": grant["channel"]})
        return web.Response(text="ok")

    async def file(self, request):
        return await files.serve(self.teams[request.match_info["team"]], request)

    async def link(self, request):
        team, socket = self.teams[request.match_info["team"]], web.WebSocketResponse()
        await socket.prepare(request)
        team.sockets.append(socket)
        team.connections += 1
        try:
            await socket.send_json({"type": "hello", "connection_info": {"app_id": team.app_id}})
            async for frame in socket:
                ack = frame.type == WSMsgType.TEXT and self.waiting.get(frame.json()["envelope_id"])
                if ack and not ack.done():  # it may have just timed out
                    ack.set_result(frame.json())
        finally:
            team.sockets.remove(socket)
        return socket

    async def deliver(self, team, kind, payload):
        """Returns the ack, or None if Slack gave up. Commands and clicks are never sent again."""
        for attempt, delay in enumerate((0, *self.retry_delays) if kind == "events_api" else (0,)):
            await asyncio.sleep(delay)
            if not team.sockets:
                continue
            envelope = {"envelope_id": str(uuid.uuid4()), "type": kind, "payload": payload}
            envelope |= {"accepts_response_payload": kind != "events_api"}
            if kind == "events_api":
                envelope |= {"retry_attempt": attempt, "retry_reason": "timeout" if attempt else ""}
            self.waiting[envelope["envelope_id"]] = acked = self.loop.create_future()
            started = time.perf_counter()
            try:
                await team.sockets[-1 - len(team.ack_seconds) % len(team.sockets)].send_json(envelope)
                ack = await asyncio.wait_for(acked, self.ack_seconds)
            except (TimeoutError, ConnectionError):
                continue
            finally:
                del self.waiting[envelope["envelope_id"]]
            team.ack_seconds.append(time.perf_counter() - started)
            return ack
        return None

    async def disconnect(self, team, reason):
        """With a reason Slack asks for a new connection. With none the line just drops."""
        for socket in list(team.sockets):
            await (socket.send_json({"type": "disconnect", "reason": reason}) if reason else socket.close())
