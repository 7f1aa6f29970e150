"""Finding a user's own function by `module:name`."""

import os
import re
import sys
import threading
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.machinery import PathFinder
from typing import Any

NAMING_HINT = "for `clean` in rules.py, `rules:clean`"
SEARCH_HINT = "the module is looked for beside the pipeline file, in the working folder and on Python's path"

_importing = threading.RLock()
# The modules that were found in a user's folder, and so may give way to another folder's.
_own_modules: set[str] = set()


def names_a_function(reference: str) -> bool:
    return bool(re.fullmatch(r"\w+(\.\w+)*:\w+", reference))


def load_function(reference: str, folders: Iterable[str]) -> Callable[..., Any]:
    """Looks in `folders`, and then on Python's path. It runs the user's code, and so may raise anything."""
    module, _, name = reference.partition(":")
    searched = list(dict.fromkeys(map(os.path.abspath, folders)))
    with _importing:
        _make_way(module.partition(".")[0], searched)
        # They stay for what the function imports later, but last, so that a user's `http.py` cannot stand in for ours.
        sys.path += [folder for folder in searched if folder not in sys.path]
        sys.path[:0] = searched
        try:
            function: Callable[..., Any] = getattr(import_module(module), name)
        finally:
            for folder in searched:
                sys.path.remove(folder)
    if not callable(function):
        raise TypeError(f"`{name}` is not a function")
    return function


def _make_way(package: str, folders: list[str]) -> None:
    """Python knows a module by its name alone, but two pipelines in one process may each have a `rules.py`."""
    wanted = PathFinder.find_spec(package, folders)
    if wanted is None or wanted.origin is None:
        return
    if package in sys.modules:
        loaded = getattr(sys.modules[package], "__file__", None)
        if loaded and os.path.realpath(loaded) == os.path.realpath(wanted.origin):
            return
        if package not in _own_modules:
            raise ImportError(f"another module named `{package}` is in use; rename {wanted.origin}")
        for name in [name for name in list(sys.modules) if name.partition(".")[0] == package]:
            del sys.modules[name]
    _own_modules.add(package)


def blame(reference: str, function: Callable[..., Any], error: BaseException) -> str:
    """The kind of an error, and the last line that it came through in the function's own file."""
    from traceback import walk_tb

    own_file = getattr(sys.modules.get(getattr(function, "__module__", "")), "__file__", None) or ""
    lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == own_file]
    place = f" at {os.path.basename(own_file)}:{lines[-1]}" if lines else ""
    return f"`{reference}` raised {type(error).__name__}{place}"
