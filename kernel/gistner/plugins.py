"""The registry: finds plugins, keeps their components by kind and name, and contains their failures."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points

import pluggy

from gistner import hookspecs
from gistner.components import Component, Registered
from gistner.errors import PluginError, RecipeError, choices

_HOOKS = {
    name.removeprefix("gistner_").removesuffix("s").replace("_", " "): name
    for name in vars(hookspecs)
    if name.startswith("gistner_")
}
KINDS = tuple(_HOOKS)


class Registry:
    """Holds every installed plugin, and those added with `register` or `add`."""

    def __init__(self) -> None:
        self.failures: list[str] = []
        self._entries: list[Registered] = []
        for entry_point in entry_points(group="gistner"):
            package = entry_point.dist.name if entry_point.dist else entry_point.module
            self._load(entry_point.load, package)

    def register(self, plugin: object, package: str = "this program") -> None:
        """Add all the components of a module or object with hook implementations, or none of them."""
        # A manager a plugin, so that a failing or misspelt hook is traced to its owner.
        manager = pluggy.PluginManager("gistner")
        manager.add_hookspecs(hookspecs)
        manager.register(plugin)
        manager.check_pending()
        self._entries += [
            _checked(kind, component, package)
            for kind, hook in _HOOKS.items()
            for components in getattr(manager.hook, hook)()
            for component in components
        ]

    def add(self, kind: str, component: Component, package: str = "this program") -> None:
        self._entries.append(_checked(kind, component, package))

    def all(self, kind: str) -> list[Registered]:
        return sorted((e for e in self._entries if e.kind == kind), key=lambda e: e.component.name)

    def names(self, kind: str) -> list[str]:
        return [entry.component.name for entry in self.all(kind)]

    def get(self, kind: str, name: str) -> Registered:
        found = [entry for entry in self.all(kind) if entry.component.name == name]
        if len(found) > 1:
            packages = " and ".join(entry.package for entry in found)
            raise PluginError(f"{packages} both provide the {kind} '{name}'. Uninstall or rename one.")
        if not found:
            unknown = f"Unknown {kind} '{name}'. The valid ones are: {choices(self.names(kind))}."
            raise RecipeError(" ".join([unknown, *self.failures]))
        return found[0]

    def _load(self, load: Callable[[], object], package: str) -> None:
        try:
            self.register(load(), package)
        except (Exception, SystemExit) as error:
            self.failures.append(f"The plugin {package} failed to load: {type(error).__name__}: {error}")


def _checked(kind: str, component: object, package: str) -> Registered:
    if kind not in KINDS:
        raise PluginError(f"Unknown kind of component '{kind}'. The valid ones are: {choices(KINDS)}.")
    if not isinstance(component, Component):
        raise PluginError(f"A {kind} must be given as a gistner.Component, not {component!r}.")
    return Registered(kind, package, component)


@cache
def default_registry() -> Registry:
    """The registry that is used wherever none is passed."""
    return Registry()
