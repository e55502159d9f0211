"""A language model on loopback that says what a test tells it to, and refuses what a provider would."""

import json
import threading
import zlib
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from integrations.llm.probe import FIND_LOCKER, LOCKER
from memory.text.terms import index_terms
from tests.model_formats import FORMATS, BadRequest, require


@dataclass
class Says:
    text: str = ""
    tool: tuple | None = None
    cut_off: bool = False
    thinking: str = "Let me see."
    thinks_for: int = 0
    """Tokens, which count against the limit on the reply."""
    declines: bool = False
    times: int = 1
    """How often it calls the tool in this one reply."""

    @property
    def tools(self):
        return [self.tool] * self.times if self.tool else []


@dataclass
class Fails:
    status: int
    headers: dict = field(default_factory=dict)
    body: str = '{"error": {"message": "echoed secret"}}'


HANGS, TRICKLES = "hangs", "trickles"


def capable(body):
    """Does what **Test** asks for."""
    is_answered = any(key in json.dumps(body) for key in ("tool_call_id", "function_call_output", "tool_result"))
    if "tools" in body and not is_answered:
        return Says(tool=(FIND_LOCKER.name, {"thing": "key"}))
    return Says(json.dumps({"locker": LOCKER}))


def embeddings_reply(body):
    size = int(body["model"].rpartition("-")[2])
    places = [{zlib.crc32(term.encode()) % size for term in index_terms(text)} for text in body["input"]]
    return {
        "data": [{"index": i, "embedding": [(n in each) + 0.01 for n in range(size)]} for i, each in enumerate(places)]
    }


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, status, body, kind="application/json", **headers):
        self.send_response(status)
        for name, value in ({"Content-Type": kind} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self):
        model, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model.requests.append(body)
        model.keys.append(self.headers.get("x-api-key") or self.headers["Authorization"].removeprefix("Bearer "))
        form = FORMATS.get(self.path.rpartition("/")[2])
        try:
            counted = form and model.tokens_read(form, body)
        except BadRequest as error:
            step = Fails(400, body=json.dumps({"error": {"message": str(error)}}))
        else:
            step = model.script.pop(0) if len(model.script) > 1 else model.script[0]
            step = step(body) if callable(step) else step
        if isinstance(step, Fails):
            self.reply(step.status, step.body, **step.headers)
        elif step == HANGS:
            model.closing.wait()
        elif step == TRICKLES:
            self.reply(200, "")
            while not model.closing.wait(0.05) and self.connection.send(b" "):
                pass
        elif self.path.endswith("/embeddings"):
            self.reply(200, json.dumps(embeddings_reply(body)))
        else:
            says = replace(step, text="", tool=None, cut_off=True) if step.thinks_for > body[form.limit] else step
            whole = form.reply(body, says, (counted, min(20 + says.thinks_for, body[form.limit])))
            whole |= {"system_fingerprint": model.fingerprint} if model.fingerprint else {}
            if body.get("stream"):
                self.reply(200, "".join(f"{each}\n\n" for each in form.events(whole)), "text/event-stream")
            else:
                self.reply(200, json.dumps(whole))


class ScriptedModel(ThreadingHTTPServer):
    longest_reply = 64_000
    context = None
    """With none, every prompt fits and counts as 100 tokens."""
    cuts_to = None
    """A prompt that does not fit is silently cut to this many tokens, where it would otherwise be refused."""
    fingerprint = None

    def __init__(self, settings):
        super().__init__(("127.0.0.1", 0), Handler)
        self.settings, self.url = settings, f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.keys, self.closing = [Says("OK")], [], [], threading.Event()
        self.configure(openai_base_url=self.url, anthropic_base_url=self.url, model="scripted-1")
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def tokens_read(self, form, body):
        form.check(body)
        limit, tokens = body[form.limit], len(json.dumps(body)) // 4
        require(limit <= self.longest_reply, f"{form.limit} is too large: {limit}. The most is {self.longest_reply}.")
        if self.context is None:
            return 100
        if self.cuts_to:
            return tokens if tokens <= self.context else self.cuts_to
        asked = tokens + (limit if form is FORMATS["completions"] else 0)
        require(asked <= self.context, form.overflow.format(context=self.context, asked=asked))
        return tokens

    def configure(self, **values):
        self.settings.LORE_MODELS = self.settings.LORE_MODELS.model_copy(update=values)

    def will(self, *steps):
        """The last step repeats. A string is said as it is, and a dict as JSON. A function gets the request."""
        texts = [json.dumps(each) if isinstance(each, dict) else each for each in steps]
        self.script = [
            Says(each) if isinstance(each, str) and each not in (HANGS, TRICKLES) else each for each in texts
        ]

    @property
    def heard(self):
        return json.dumps(self.requests, ensure_ascii=False)

    def handle_error(self, request, client_address):
        """A client that gave up has closed its end."""

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()
