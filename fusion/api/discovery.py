"""A door has one module for each resource, and each such module has a blueprint named `routes`."""

import pkgutil
from importlib import import_module

from flask import Blueprint


def blueprints(package: str) -> list[Blueprint]:
    names = (each.name for each in pkgutil.iter_modules(import_module(package).__path__))
    return [module.routes for name in names if hasattr(module := import_module(f"{package}.{name}"), "routes")]
