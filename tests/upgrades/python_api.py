"""The Python API of a release, one line an entry, and what today's code breaks of it.

Record a release once: `PYTHONPATH=RELEASE/src python -m tests.upgrades.python_api record FILE`.
`check FILE` prints the breaks. A line is `module:Name.member`, a kind and details, between tabs:

module, value   It exists.
call, method    Its parameters, those of a method without `self`. Either may be `async`.
class           It is a class. Its constructor is a `call` entry.
attribute       An instance has it: a constant, enum member, field, property or assigned attribute.
tuple, fields   The fields of a NamedTuple or a dataclass, in order.
bases           What catches the exception.
"""

import ast
import dataclasses
import enum
import inspect
import logging
import os
import sys
import textwrap
from functools import cache, cached_property, reduce
from importlib import import_module
from pathlib import Path
from typing import Protocol, TypeVar
from unittest.mock import MagicMock

MACOS_FRAMEWORKS = ("AppKit", "Foundation", "Quartz", "Vision", "objc")
CONSTRUCTORS = ("__init__", "__new__", "__post_init__")


def record(package):
    root = Path(import_module(package).__file__).parent
    entries = []
    for file in root.rglob("*.py"):
        parts = file.relative_to(root.parent).with_suffix("").parts
        module = ".".join(parts).removesuffix(".__init__")
        if "._" not in module:
            entries += _module_entries(import_module(module), package)
    return sorted({"\t".join(entry) for entry in entries})


def _module_entries(module, package):
    yield module.__name__, "module"
    defined = _bound_names(ast.parse(Path(module.__file__).read_text()))
    for name in {*defined, *getattr(module, "__all__", ())}:
        if name.startswith("_") and name != "__version__":
            continue
        path, value = f"{module.__name__}:{name}", getattr(module, name)
        is_ours = _is_from(value, package)
        # Pydantic makes a class of an alias such as `Context[Any, Any]`.
        if is_ours and inspect.isclass(value) and value.__name__.isidentifier():
            yield from _class_entries(path, value, package)
        elif is_ours and inspect.isroutine(value):
            yield path, _kind(value, "call"), *_parameters(value)
        elif not isinstance(value, TypeVar | logging.Logger):
            yield path, "value"


def _class_entries(path, cls, package):
    yield path, "class"
    ours = [base for base in cls.__mro__ if _is_from(base, package)]
    has_constructor = any(name in vars(base) for base in ours for name in CONSTRUCTORS)
    if has_constructor and not issubclass(cls, enum.Enum) and Protocol not in cls.__bases__:
        yield path, "call", *_parameters(cls)
    if issubclass(cls, tuple):
        yield path, "tuple", *cls._fields
    if dataclasses.is_dataclass(cls):
        yield path, "fields", *_fields(cls)
    if issubclass(cls, Exception):
        bases = cls.__mro__[1 : cls.__mro__.index(BaseException)]
        yield path, "bases", *(f"{base.__module__}:{base.__name__}" for base in bases)
    for name in {name for base in ours for name in _members(base)} - set(_fields(cls)):
        member = inspect.getattr_static(cls, name, None)
        is_special = name.startswith("__") and name not in CONSTRUCTORS and _is_method(member)
        if name.startswith("_") and not is_special:
            continue
        if inspect.isfunction(member):
            yield f"{path}.{name}", _kind(member, "method"), *_parameters(member, skip=1)
        elif _is_method(member):
            yield f"{path}.{name}", _kind(bound := getattr(cls, name), "call"), *_parameters(bound)
        else:
            yield f"{path}.{name}", "attribute"


def _is_from(value, package):
    return str(getattr(value, "__module__", "")).partition(".")[0] == package


def _is_method(member):
    return inspect.isroutine(member) and not isinstance(member, cached_property)


def _bound_names(block):
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.alias) and node.asname == node.name:
            yield node.name
        elif not isinstance(node, ast.comprehension) and not _never_runs(node):
            yield from _bound_names(node)


def _never_runs(node):
    conditions = ("TYPE_CHECKING", "__name__ == '__main__'")
    return isinstance(node, ast.If) and ast.unparse(node.test) in conditions


@cache
def _members(cls):
    """What the body of a class defines, and what its methods assign to `self`."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0]
    assigned = (
        node.attr
        for node in ast.walk(definition)
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and ast.unparse(node.value) == "self"
    )
    return {*_bound_names(definition), *assigned}


def _fields(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls) if not field.kw_only]
    return list(getattr(cls, "_fields", ()))


def _kind(function, kind):
    return f"async {kind}" if inspect.iscoroutinefunction(function) else kind


def _parameters(function, skip=0):
    """As in source, but with each one's kind on itself: `/positional`, `either`, `:keyword`."""
    marks = ("/", "", "*", ":", "**")
    return [
        marks[p.kind] + p.name + ("" if p.default is p.empty else f"={_shown(p.default)}")
        for p in list(inspect.signature(function).parameters.values())[skip:]
    ]


def _shown(default):
    """The same in every process, and after a function or class has moved."""
    if isinstance(default, enum.Enum):
        return f"<{default.name}>"
    if isinstance(default, set | frozenset):
        return "{" + ", ".join(sorted(map(_shown, default))) + "}"
    if isinstance(default, tuple):
        return "(" + ", ".join(map(_shown, default)) + ")"
    if default is os.environ:
        return "<os.environ>"
    if callable(default):
        return f"<{default.__name__}>"
    return repr(default)


def breaks(lines):
    """A sentence for each recorded line that no longer holds."""
    found = []
    for line in lines:
        path, kind, *details = line.split("\t")
        try:
            found += (f"{path}: {problem}" for problem in _problems(path, kind, details))
        except (ImportError, AttributeError) as error:
            found.append(f"{path}: is gone ({error})")
    return list(dict.fromkeys(found))


def _resolve(path):
    module, _, names = path.partition(":")
    return reduce(getattr, filter(None, names.split(".")), import_module(module))


def _problems(path, kind, old):
    owner, _, name = path.rpartition(".")
    if kind == "attribute":
        yield from _attribute_problems(_resolve(owner), name)
        return
    value = _resolve(path)
    if kind == "class" and not inspect.isclass(value):
        yield "is no longer a class"
    elif kind == "tuple" and (new := list(getattr(value, "_fields", ()))) != old:
        yield f"the tuple's fields were {old} and are {new}"
    elif kind == "fields" and (new := _fields(value))[: len(old)] != old:
        yield f"the fields were {old} and are {new}"
    elif kind == "fields" and not dataclasses.is_dataclass(value):
        yield "is no longer a dataclass"
    elif kind == "bases":
        yield from (f"is no longer a {b}" for b in old if not issubclass(value, _resolve(b)))
    elif kind.endswith(("call", "method")):
        if not callable(value):
            yield "can no longer be called"
            return
        if inspect.iscoroutinefunction(value) != kind.startswith("async"):
            yield "changed between async and not"
        takes_self = kind.endswith("method") and not isinstance(
            inspect.getattr_static(_resolve(owner), name, None), staticmethod | classmethod
        )
        yield from _parameter_problems(old, _parameters(value, skip=int(takes_self)))


def _attribute_problems(cls, name):
    if _is_method(inspect.getattr_static(cls, name, None)):
        yield "was an attribute and is a method"
    elif not hasattr(cls, name) and name not in _fields(cls):
        package = cls.__module__.partition(".")[0]
        if not any(name in _members(base) for base in cls.__mro__ if _is_from(base, package)):
            yield "is gone"


def _parameter_problems(old, new):
    before, after = _by_name(old), _by_name(new)
    for name, (mark, place, default) in before.items():
        if name not in after:
            yield f"lost the parameter `{name}`"
            continue
        new_mark, new_place, new_default = after[name]
        if new_mark not in (mark, ""):
            yield f"`{name}` can no longer be passed as before"
        elif mark in ("/", "", "*") and new_place != place:
            yield f"`{name}` moved from position {place} to {new_place}"
        if default and new_default != default:
            yield f"the default of `{name}` was {default} and is {new_default or 'gone'}"
    for name, (mark, _, default) in after.items():
        if name not in before and not default and "*" not in mark:
            yield f"has a new required parameter `{name}`"


def _by_name(parameters):
    found = {}
    for place, parameter in enumerate(parameters, 1):
        marked, _, default = parameter.partition("=")
        name = marked.lstrip("/*:")
        mark = marked.removesuffix(name)
        # No caller sees the name of `*args` or `**options`.
        found[mark if "*" in mark else name] = mark, place, default
    return found


if __name__ == "__main__":
    action, file = sys.argv[1:]
    # Only signatures are read, so empty stand-ins let the macOS modules be imported anywhere.
    sys.modules.update({name: MagicMock() for name in MACOS_FRAMEWORKS})
    if action == "record":
        Path(file).write_text("".join(f"{line}\n" for line in record("memex")))
    else:
        sys.exit("\n".join(breaks(Path(file).read_text().splitlines())) or 0)
