"""How large a prompt is, and how much of one a server holds."""

from dataclasses import dataclass

from integrations.llm.wire import MAX_REPLY_TOKENS, Request

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_IMAGE = 1500
# Ids, code and links take more tokens than the estimate says.
DENSEST_TEXT = 1.25
# No tokenizer packs chat tighter than this, so a server that counts fewer tokens has left text out.
MAX_CHARACTERS_PER_TOKEN = 8
MAX_CHARACTERS_PER_OLLAMA_TOKEN = 5.5
SMALLEST_CONTEXT = 1024
SMALLEST_OLLAMA_CONTEXT = 4096


@dataclass(frozen=True)
class Capacity:
    context: int
    """Tokens for the prompt and the reply together."""
    reply: int

    @property
    def prompt_room(self) -> int:
        return int((self.context - reply_share(self.context)) / DENSEST_TEXT)

    def reply_room(self, prompt_tokens: int) -> int:
        return min(self.reply, self.context - int(prompt_tokens * DENSEST_TEXT))

    def context_after_overflow(self, stated: int | None, prompt_tokens: int) -> int:
        """Where the server states no size, or one that was allowed for already, assume less than was sent."""
        if stated and stated < self.context:
            return stated
        return max(SMALLEST_CONTEXT, int(0.75 * (self.context if stated else prompt_tokens * DENSEST_TEXT)))


def reply_share(tokens: int) -> int:
    return min(MAX_REPLY_TOKENS, tokens // 4)


def tokens_of(text: str) -> int:
    """An estimate. It counts bytes, as other scripts take more tokens for a character."""
    return len(text.encode(errors="replace")) // CHARACTERS_PER_TOKEN


def text_of(request: Request) -> str:
    return request.system + "".join(turn.text for turn in request.turns)


def tokens_in(request: Request) -> int:
    images = sum(TOKENS_PER_IMAGE for turn in request.turns if turn.image)
    return tokens_of(text_of(request) + str(request.tools)) + images


def context_if_truncated(request: Request, counted: int, *, is_ollama: bool) -> int | None:
    """The server's context, where the tokens that it `counted` show that it cut the prompt without saying so."""
    if counted < SMALLEST_CONTEXT:
        return None
    characters = len(text_of(request))
    if not is_ollama:
        return counted if characters > counted * MAX_CHARACTERS_PER_TOKEN else None
    # Older versions cut a prompt to the context, and newer ones to half of it and two or three tokens.
    power = 1 << (counted.bit_length() - 1)
    if counted == power:
        return counted
    if counted - power in (2, 3) and tokens_in(request) > counted:
        return 2 * power
    if characters > counted * MAX_CHARACTERS_PER_OLLAMA_TOKEN:
        return max(SMALLEST_OLLAMA_CONTEXT, counted)
    return None
