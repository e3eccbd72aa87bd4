"""Ways to make an environment again, here or in another process. None of them holds a running one."""

import importlib
import importlib.util
import inspect
import pkgutil
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

import cloudpickle
import gymnasium
from gymnasium.envs.registration import EnvSpec, find_highest_version, load_env_creator, parse_env_id

from gnpkit.errors import InputError, WorldError, unknown


class Factory(ABC):
    name: str
    owns = True  # what it makes is gnpkit's to close
    step_limit: int | None = None  # one that gnpkit applies in the environment's place

    @abstractmethod
    def target(self) -> Any:
        """What takes the world's settings as keywords."""

    def call(self, keywords: Mapping[str, Any]) -> Any:
        target = self.target()
        if callable(target):
            return target(**keywords)
        if keywords:
            raise InputError(f"world.{next(iter(keywords))} needs a function that makes the world")
        return target

    def parameters(self) -> list[str]:
        try:
            found = inspect.signature(self.target()).parameters.values()
        except (TypeError, ValueError):
            return []
        return [one.name for one in found if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]

    def make(self, keywords: Mapping[str, Any], offers: Mapping[str, Any]) -> Any:
        """`offers` are keywords that are passed only if the function has a parameter of that name."""
        with _blamed(f"making {self.name}"):
            parameters = self.parameters()
            taken = {name: value for name, value in offers.items() if name in parameters}
            try:
                return self.call({**keywords, **taken})
            except TypeError as error:
                stray = re.search(r"unexpected keyword argument '(.+?)'", str(error))
                if stray and stray[1] in keywords:
                    raise unknown("world setting", stray[1], [*parameters, "max_steps"]) from None
                missing = re.search(r"missing \d+ required [\w-]+ arguments?: '(\w+)'", str(error))
                if missing and missing[1] in parameters and missing[1] not in keywords:
                    raise InputError(f"{self.name} needs the setting world.{missing[1]}") from None
                raise


class Given(Factory):
    """A function, a class, or the environment itself, which worker processes then get copies of."""

    def __init__(self, given: Callable[..., Any] | object) -> None:
        self.given, self.owns = given, callable(given)
        self.name = getattr(given, "__name__", type(getattr(given, "unwrapped", given)).__name__)

    def target(self) -> Any:
        return self.given


class Imported(Factory):
    """FILE.py:NAME or MODULE:NAME, which each process imports for itself."""

    def __init__(self, place: str, attribute: str, folder: Path | None) -> None:
        self.file = Path(place).resolve() if place.endswith(".py") else None
        self.place, self.attribute = place if self.file is None else self.file.name, attribute
        self.name = f"{self.place}:{attribute}"
        self.folder = folder and folder.resolve()
        self.module_name = f"world_{uuid4().hex}"  # an edited file, or another of that name, is read afresh
        if self.file is not None and not self.file.is_file():
            raise InputError(f"there is no file {place}")

    def target(self) -> Any:
        found: Any = import_module(self.place, self.folder) if self.file is None else self._run(self.file)
        for name in self.attribute.split("."):
            if not hasattr(found, name):
                offered = [own for own, value in vars(found).items() if callable(value) and own[0] != "_"]
                offered += [own for own, value in vars(found).items() if hasattr(value, "parallel_env")]
                raise unknown(f"function in {self.place}", name, offered)
            found = getattr(found, name)
        # PettingZoo's packages have a module for each environment.
        return getattr(found, "env", found) if isinstance(found, ModuleType) else found

    def _run(self, file: Path) -> ModuleType:
        if self.module_name not in sys.modules:
            if str(file.parent) not in sys.path:
                sys.path.insert(0, str(file.parent))
            spec: Any = importlib.util.spec_from_file_location(self.module_name, file)
            module = sys.modules[self.module_name] = importlib.util.module_from_spec(spec)
            cloudpickle.register_pickle_by_value(module)
            with _blamed(f"importing {self.place}"):
                spec.loader.exec_module(module)
        return sys.modules[self.module_name]


class Registered(Factory):
    """A Gymnasium id. It carries its registration along, which a worker process may lack."""

    def __init__(self, name: str, spec: EnvSpec) -> None:
        self.name, self.step_limit = name, spec.max_episode_steps
        # These three wrappers cost time in every step, and gnpkit does their work.
        self.spec = replace(spec, max_episode_steps=None, order_enforce=False, disable_env_checker=True)

    def target(self) -> Any:
        entry = self.spec.entry_point
        return load_env_creator(entry) if isinstance(entry, str) else entry

    def call(self, keywords: Mapping[str, Any]) -> Any:
        return gymnasium.make(self.spec, **keywords)


class ZooRegistered(Factory):
    """A PettingZoo id."""

    def __init__(self, name: str, spec: Any) -> None:
        self.name, self.spec = name, spec

    def target(self) -> Any:
        entry = self.spec.entry_point
        try:
            return load_env_creator(entry) if isinstance(entry, str) else entry
        except ModuleNotFoundError as error:
            raise InputError(f"{self.name} needs the package {error.name}, which is not installed") from None

    def call(self, keywords: Mapping[str, Any]) -> Any:
        self.target()
        return self.spec.make(**keywords)


def zoo_registry() -> dict[str, Any]:
    """PettingZoo's registrations, AEC where there are both. It has had them since 1.27."""
    import pettingzoo

    return {**getattr(pettingzoo, "parallel_registry", {}), **getattr(pettingzoo, "aec_registry", {})}


def find_registered(name: str) -> EnvSpec | None:
    """The registration of an id, or of its latest version if it names none. This imports nothing."""
    if name not in gymnasium.registry and re.fullmatch(r"[\w./-]+", name):
        try:
            namespace, bare, version = parse_env_id(name)
        except gymnasium.error.Error:
            return None
        if version is None:
            name = f"{name}-v{find_highest_version(namespace, bare)}"
    return gymnasium.registry.get(name)


def import_module(name: str, folder: Path | None) -> ModuleType:
    """An installed module, or else one in the folder."""
    if name in sys.modules:
        return sys.modules[name]
    if folder is not None and str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))
    importlib.invalidate_caches()
    with _blamed(f"importing {name}"):
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if f"{name}.".startswith(f"{error.name}."):
                package: Any = sys.modules.get(name.rpartition(".")[0])
                if hasattr(package, "__path__"):
                    beside = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
                    raise unknown("module", name, [module.name for module in beside]) from None
                raise InputError(f"there is no module {name!r}; is its package installed?") from None
            raise


@contextmanager
def _blamed(doing: str) -> Iterator[None]:
    """Errors in the user's code keep their traceback, as the cause of a WorldError."""
    try:
        yield
    except (InputError, WorldError):
        raise
    except gymnasium.error.DependencyNotInstalled as error:
        advice = "pip install 'gnpkit[gym]'" if re.search("Box2D|pygame", str(error)) else error
        raise InputError(f"{doing} needs another package: {advice}") from None
    except Exception as error:
        raise WorldError(f"{doing} raised {type(error).__name__}: {error}") from error
