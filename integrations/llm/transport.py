"""Send one request, and give up at a deadline however slowly the reply trickles in."""

import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue

from django.conf import settings

from integrations.llm.models import Endpoint
from integrations.llm.wire import Completion, ModelFailed, Nonsense, Provider, Request, TimedOut
from integrations.secrets import MASK, SecretUnreadable, decrypt
from memory.screening.redact import screen
from memory.work.question_queue import end_turn

MAX_CHARACTERS = 100_000
MAX_TOKENS = 10_000_000
LONGEST_REASON = 400


def provider_for(endpoint: Endpoint, timeout: float) -> Provider:
    """Each library takes a second to import, so only the one in use is."""
    try:
        connection = endpoint.base_url, decrypt(endpoint.api_key), endpoint.model, timeout
    except SecretUnreadable:
        raise ModelFailed("has a key that was stored under another LORE_SECRET_KEY") from None
    if endpoint.speaks_responses:
        from integrations.llm.providers.responses import Responses

        return Responses(*connection)
    if endpoint.provider == Endpoint.Provider.OPENAI_COMPAT:
        from integrations.llm.providers.chat_completions import ChatCompletions

        return ChatCompletions(*connection)
    if endpoint.provider == Endpoint.Provider.ANTHROPIC:
        from integrations.llm.providers.anthropic import Anthropic

        return Anthropic(*connection)
    from integrations.llm.providers.fake import Fake

    return Fake(settings.LORE_MODELS.fake_script)


def send(endpoint: Endpoint, request: Request, timeout: float, on_text: Callable[[str], None]) -> Completion:
    """`on_text` is given all of the text so far, in the caller's thread."""
    try:
        provider = provider_for(endpoint, timeout)
    except ModelFailed:
        raise
    except Exception:  # each library has its own idea of a bad address, and its own error
        raise ModelFailed("has an address or a key that cannot be used") from None
    events: SimpleQueue[str | Completion | ModelFailed] = SimpleQueue()

    def pump() -> None:
        try:
            for event in provider.send(request):
                events.put(event)
        except ModelFailed as error:
            events.put(error)
        except Exception:  # the libraries do not check a reply's shape, so an odd one fails in any way
            events.put(ModelFailed("sent something that is not a chat reply", may_retry=True))

    end_turn()
    threading.Thread(target=pump, name="model-call", daemon=True).start()
    deadline = time.monotonic() + timeout
    text = ""
    try:
        while isinstance(event := events.get(timeout=max(0, deadline - time.monotonic())), str):
            text += event
            if len(text) > MAX_CHARACTERS:
                raise Nonsense("would not stop")
            on_text(text)
    except Empty:
        raise TimedOut from None
    finally:
        provider.close()
    if isinstance(event, ModelFailed):
        event.reason = fit_to_show(event.reason, decrypt(endpoint.api_key))
        raise event
    if not is_well_formed(event):
        raise Nonsense
    return event


def fit_to_show(reason: str, api_key: str) -> str:
    return " ".join(screen(reason.replace(api_key, MASK) if api_key else reason).split())[:LONGEST_REASON]


def is_well_formed(reply: Completion) -> bool:
    return (
        isinstance(reply.text, str)
        and len(reply.text) <= MAX_CHARACTERS
        and all(
            isinstance(count, int) and 0 <= count <= MAX_TOKENS for count in (reply.input_tokens, reply.output_tokens)
        )
        and all(isinstance(call.arguments, dict) for call in reply.tool_calls)
    )
