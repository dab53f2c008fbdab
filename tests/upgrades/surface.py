"""Everything that another program may rely on, as a set of lines.

`python -m tests.upgrades.surface` adds what is new to `surface.txt`. It never takes a line away.
"""

import asyncio
import inspect
import tempfile
from pathlib import Path

import typer

from memex.cli.app import build_app
from memex.http.openapi import document
from memex.mcp.research import Research
from memex.mcp.server import Tools, build_server, local_grant
from memex.settings import SETTING_NAMES, Settings
from memex.vault import Vault
from memex.vault.owner import Owner

PROMISED = Path(__file__).with_name("surface.txt")


def _argument(name, required):
    return f"{name}{' (required)' if required else ''}"


def commands(command=None, path="memex"):
    command = command or typer.main.get_command(build_app())
    yield f"command {path}"
    for parameter in command.params:
        for name in parameter.opts:
            yield f"command {path} : {_argument(name, parameter.required)}"
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def tools():
    with tempfile.TemporaryDirectory() as folder, Vault.open(Settings(Path(folder))) as vault:
        server = build_server(shared := Tools(vault, local_grant))
        Research(shared, str).add_to(server)
        listed = asyncio.run(server.list_tools())
    for tool in listed:
        yield f"tool {tool.name}"
        for name, schema in tool.input_schema["properties"].items():
            required = name in tool.input_schema.get("required", ())
            yield f"tool {tool.name} : {_argument(name, required)}"
            if schema.get("default") is not None:
                yield f"tool {tool.name} : {name} = {schema['default']}"
            for kind in (option["type"] for option in schema.get("anyOf", [schema])):
                yield f"tool {tool.name} : {name} takes {kind}"


def routes():
    api = document()
    for path, operations in api["paths"].items():
        for method, operation in operations.items():
            route = f"route {method.upper()} {path}"
            yield route
            yield f"{route} : called {operation['operationId']}"
            for parameter in operation.get("parameters", ()):
                yield f"{route} : {_argument(parameter['name'], parameter.get('required'))}"
    for shape, schema in api["components"]["schemas"].items():
        yield from (f"shape {shape} : {name}" for name in schema.get("properties", ()))


def methods():
    for owner in (Vault, Owner):
        for name, method in inspect.getmembers(owner, inspect.isroutine):
            if not name.startswith("_"):
                yield (call := f"method {owner.__name__}.{name}")
                for parameter in inspect.signature(method).parameters.values():
                    if parameter.name != "self":
                        required = parameter.default is parameter.empty
                        yield f"{call} : {_argument(parameter.name, required)}"


def surface():
    settings = (f"setting {name}" for name in SETTING_NAMES)
    return {*commands(), *tools(), *routes(), *methods(), *settings}


def promised():
    return set(PROMISED.read_text().splitlines())


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(surface() | promised())))
