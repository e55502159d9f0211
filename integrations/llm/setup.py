"""The step of `lore setup` that chooses a language model, as questions in a terminal."""

import sys
from collections.abc import Callable
from getpass import getpass
from typing import Any

from django.conf import settings

from integrations.llm.endpoints import default_endpoint, endpoint_draft, endpoint_list, endpoint_save
from integrations.llm.models import Endpoint
from integrations.llm.probe import probe
from memory.access import Actor
from memory.errors import InvalidInput

NAME = "main"
Say = Callable[[str], None]
MENU = """
Lore answers far better with a language model. Which one will it use?
  1. OpenAI
  2. Anthropic
  3. Another server: Ollama, vLLM, llama.cpp, Azure OpenAI or a gateway
  4. {otherwise}"""
PRIVACY = """
Lore will send text from public channels to {address}.
May it also send private channels, and questions asked in private (a DM, /lore, the console, REST and MCP)?
If not, those questions are answered without the model, which is much less accurate."""


def choose_model(actor: Actor, say: Say) -> None:
    """Nothing is saved until the model has answered."""
    while True:
        current = default_endpoint(actor.workspace)
        say(MENU.format(otherwise=f"Keep {current.label}" if current else "None for now"))
        if (choice := one_of("Number: ", "1", "2", "3", "4")) == "4":
            say("Nothing was changed. `lore setup --model` asks again.")
            return
        values = endpoint_values(choice, say)
        values["endpoint_id"] = endpoint_list(actor).filter(name=NAME).values_list("pk", flat=True).first()
        say("Trying it, with none of your text...")
        try:
            found = probe(endpoint_draft(actor=actor, **values))
        except InvalidInput as error:
            say(str(error))
            continue
        say("\n".join([*found.passed, *found.faults]))
        if found.is_usable:
            endpoint_save(actor=actor, **values)
            say(f"Lore now uses {values['model']}. To count dollars, give its prices under Models in the console.")
            return


def endpoint_values(choice: str, say: Say) -> dict[str, Any]:
    config, kinds = settings.LORE_MODELS, Endpoint.Provider
    provider, address = {
        "1": (kinds.OPENAI, config.openai_base_url),
        "2": (kinds.ANTHROPIC, config.anthropic_base_url),
        "3": (kinds.OPENAI_COMPAT, ""),
    }[choice]
    address = address or answer("Its address, such as http://localhost:11434/v1: ")
    values = {"name": NAME, "provider": provider, "base_url": address, "model": answer("The model's name: ")}
    values["api_key"] = answer("Its API key, if it has one (not shown): ", is_secret=True)
    say(PRIVACY.format(address=address))
    return values | {"reads_private": one_of("yes or no: ", "yes", "no", "y", "n")[0] == "y", "is_default": True}


def one_of(question: str, *choices: str) -> str:
    while (given := answer(question).lower()) not in choices:
        pass
    return given


def answer(question: str, *, is_secret: bool = False) -> str:
    try:
        return (getpass if is_secret and sys.stdin.isatty() else input)(question).strip()
    except EOFError:
        raise InvalidInput("The answers ended early, so no model was set. Run `lore setup --model`.") from None
