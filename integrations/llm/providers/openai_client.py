"""What Chat Completions, Responses and the remote embedder share: OpenAI's client, and its errors."""

from collections.abc import Iterator
from contextlib import contextmanager

import openai

from integrations.llm.refusals import refusal, unreachable
from integrations.llm.wire import TimedOut


def client_for(base_url: str, api_key: str, timeout: float) -> openai.OpenAI:
    # Given no key, the library would send one from OPENAI_API_KEY. A redirect could carry text elsewhere.
    http_client = openai.DefaultHttpxClient(follow_redirects=False)
    return openai.OpenAI(
        base_url=base_url, api_key=api_key or "none", timeout=timeout, max_retries=0, http_client=http_client
    )


class OpenAIProvider:
    def __init__(self, base_url: str, api_key: str, model: str, timeout: float) -> None:
        self.client = client_for(base_url, api_key, timeout)
        self.model = model

    def close(self) -> None:
        self.client.close()


@contextmanager
def failures_named(most_tokens: int = 0) -> Iterator[None]:
    """Turn the library's errors into `ModelFailed`."""
    try:
        yield
    except openai.APITimeoutError:
        raise TimedOut from None
    except openai.APIStatusError as error:
        raise refusal(error.status_code, error.response.headers, error.body, most_tokens) from None
    except openai.APIConnectionError:
        raise unreachable() from None
    except openai.APIError as error:  # sent within a stream
        raise refusal(500, {}, error.body) from None
