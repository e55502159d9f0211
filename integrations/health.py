from collections.abc import Iterator

from integrations.llm.endpoints import default_endpoint
from integrations.llm.limits import latest_calls
from integrations.llm.models import Call, Endpoint
from integrations.llm.probe import probe
from memory.models import Workspace
from memory.monitoring.checks import Finding

TOPIC = "Language model"
REMEDY = "Answers are local meanwhile. Check the address, key and model name (docs/models.md)."


def endpoints_in_use() -> list[Endpoint]:
    return [each for each in map(default_endpoint, Workspace.objects.all()) if each]


def language_models() -> list[Finding]:
    none = Finding(
        "ok", TOPIC, "None is in use. Answers are far better with one: add it under Models, or with `lore setup`."
    )
    return list(dict.fromkeys(map(state_of, endpoints_in_use()))) or [none]


def state_of(endpoint: Endpoint) -> Finding:
    if (last := latest_calls(endpoint).first()) and last.outcome in Call.FAILURES:
        return Finding("warning", TOPIC, f"The last call to {endpoint.label} failed. {last.error}", REMEDY)
    return Finding("ok", TOPIC, f"{endpoint.label} is in use, from the endpoint {endpoint.name}.")


def model_test() -> Iterator[Finding]:
    for endpoint in {each.pk: each for each in endpoints_in_use()}.values():  # the one in settings is tried once
        found = probe(endpoint)
        yield Finding("ok" if found.ok else "warning", "Model test", found.output, "" if found.is_usable else REMEDY)


CHECKS = [language_models]
PAID_CHECKS = [model_test]
