"""What a program can rely on: each public name, and how it is called.

`python -m tests.python_api` prints this for the installed version. A release keeps that output in `tests/frozen`.
"""

import ast
import importlib
import inspect
import json
import pkgutil

import polish_bank
from polish_bank_api import notebook


def defined_names(module):
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                yield from (name.id for name in ast.walk(target) if isinstance(name, ast.Name))


def parameters(value):
    """Each parameter's name, kind and default, or None for what is not a function or class of ours."""
    if not (inspect.isfunction(value) or inspect.isclass(value)) or not value.__module__.startswith("polish_bank"):
        return None
    if inspect.isclass(value) and issubclass(value, Exception):
        return None
    return [
        [each.name, each.kind.name, None if each.default is each.empty else described(each.default)]
        for each in inspect.signature(value).parameters.values()
        if not each.name.startswith("_")
    ]


def described(default):
    return default.__name__ if inspect.isfunction(default) else repr(default)


def public_names():
    yield from (f"polish_bank_api.http.app:{name}" for name in ("create_app", "PolishBank"))
    yield from (f"polish_bank_api.notebook:{name}" for name in notebook.__all__)
    yield from (f"polish_bank:{name}" for name in polish_bank.__all__)
    for found in pkgutil.walk_packages(polish_bank.__path__, "polish_bank."):
        module = importlib.import_module(found.name)
        for name in defined_names(module):
            if not name.startswith("_"):
                yield f"{found.name}:{name}"
                if inspect.isclass(value := getattr(module, name)) and value.__module__ == found.name:
                    yield from (f"{found.name}:{name}.{each}" for each in vars(value) if not each.startswith("_"))


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(parameters(pkgutil.resolve_name(name)))}" for name in public_names())
    print("{\n" + ",\n".join(lines) + "\n}")
