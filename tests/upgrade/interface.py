"""What programs rely on, as a set of lines: REST routes, MCP tools, commands and settings, each down to its fields."""

import asyncio
import re
from pathlib import Path

from django.core.management import get_commands

import lore_project
from lore_project.cli import load_command
from lore_project.mcp.server import build_server
from lore_project.rest import api
from memory.cli.base import LoreCommand

NEEDED = "is needed"


def fields(schema, root, path, *, is_input, within=()):
    """An input may not lose a choice or need a new field. An output may not lose a field or change its type."""
    if reference := schema.get("$ref"):
        target = root
        for name in reference.split("/")[1:]:
            target = target[name]
        if reference not in within:
            yield from fields(target, root, path, is_input=is_input, within=(*within, reference))
        return
    if schema.get("type") not in (None, "null", "object", "array"):
        yield f"{path}: {schema['type']}"
    if is_input:
        yield from (f"{path} = {choice}" for choice in schema.get("enum", []))
        yield from (f"{path}.{name} {NEEDED}" for name in schema.get("required", []))
    parts = [(path, each) for key in ("anyOf", "oneOf", "allOf") for each in schema.get(key, [])]
    parts += [(f"{path}[]", schema["items"])] if "items" in schema else []
    parts += [(f"{path}.{name}", each) for name, each in schema.get("properties", {}).items()]
    for place, part in parts:
        yield from fields(part, root, place, is_input=is_input, within=within)


def rest_lines():
    root = api.get_openapi_schema()
    for path, operations in root["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()}:{re.sub(r'{\w+}', '{}', path)}"
            yield route
            for given in (each for each in operation.get("parameters", []) if each["in"] != "path"):
                yield from fields(given["schema"], root, f"{route} ?{given['name']}", is_input=True)
                yield from [f"{route} ?{given['name']} {NEEDED}"] if given.get("required") else []
            for content in operation.get("requestBody", {}).get("content", {}).values():
                yield from fields(content["schema"], root, f"{route} body", is_input=True)
            for status, response in operation["responses"].items():
                for content in response.get("content", {}).values() if status != "default" else []:
                    yield from fields(content.get("schema", {}), root, f"{route} {status}", is_input=False)


def mcp_lines():
    for tool in asyncio.run(build_server(None).list_tools()):
        yield f"mcp:{tool.name}"
        yield from fields(tool.input_schema, tool.input_schema, f"mcp:{tool.name} arguments", is_input=True)
        yield from fields(tool.output_schema, tool.output_schema, f"mcp:{tool.name} result", is_input=False)


def command_lines():
    for name, app in get_commands().items():
        if not app.startswith("django") and isinstance(command := load_command(name), LoreCommand):
            actions = command.create_parser("lore", name)._actions
            yield f"command:{name}"
            yield from (f"command:{name} {flag}" for action in actions for flag in action.option_strings)


def setting_lines():
    example = Path(lore_project.__file__).parent.with_name(".env.example").read_text()
    return (f"setting:{name}" for name in re.findall(r"^#?(LORE_\w+)=", example, re.MULTILINE))


def interface():
    return {*rest_lines(), *mcp_lines(), *command_lines(), *setting_lines()}
