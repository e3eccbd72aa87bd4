"""A trial is one run of one variant. Trials that differ only in pool or length share one evolution."""

import hashlib
import inspect
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, NamedTuple

from gnpkit.engine.seeds import Purpose, episode_seeds
from gnpkit.errors import InputError, unknown
from gnpkit.experiments.definition import Experiment
from gnpkit.experiments.measures import ALWAYS, check_measures
from gnpkit.published.options import POOL_SETTINGS, EvolutionOptions, SarsaOptions
from gnpkit.training.presets import PRESETS
from gnpkit.training.settings import RunSettings, Settings, merged
from gnpkit.training.variant import expanded, settings_or_variant
from gnpkit.worlds.base import World
from gnpkit.worlds.resolve import open_world
from gnpkit.worlds.tileworld.maps import Map, read_maps
from gnpkit.worlds.tileworld.world import TileWorld

QUICK_RUNS, QUICK_GENERATIONS, QUICK_POPULATION, QUICK_WORLDS, QUICK_STEPS = 2, 10, 60, 10, 300_000


class Stage(NamedTuple):
    """The worlds of a trial, in a form that can be sent to another process."""

    source: Any
    shared_layout: bool
    maps: tuple[tuple[Map, ...], ...]  # none, or those for training and those for the test
    random_maps: int

    def worlds(self, run: RunSettings) -> tuple[World, World, World]:
        """For training, for the test, and wholly new ones."""
        new = open_world(self.source, run.world, compiled=run.compiled, training=True)
        if not (self.shared_layout or self.maps):
            return new, new.for_scoring(), new.for_scoring()
        if not isinstance(new, TileWorld) or new.options.maps:
            raise InputError("shared_layout and an experiment's maps need tileworld or tileworld-dynamic")
        options = run.world | ({"layout": run.seed} if self.shared_layout else {})
        if not self.maps:
            return TileWorld(self.source, options), TileWorld(self.source, options), new
        solvable, worlds = TileWorld(self.source, options | {"solvable": True}), []
        for purpose, designed in zip((Purpose.TRAINING, Purpose.TEST), self.maps, strict=True):
            drawn = map(solvable.map_of, episode_seeds(purpose, run.seed, self.random_maps).tolist())
            worlds.append(TileWorld(self.source, options | {"maps": (*designed, *drawn)}))
        return worlds[0], worlds[1], new


@dataclass(frozen=True)
class Trial:
    experiment: str
    variant: str
    settings: Settings
    stage: Stage
    test_worlds: int
    purpose: Purpose
    changing_episodes: int
    readings: dict[str, bool]  # fields of `MatchingTables`
    alone: bool
    measures: tuple[str, ...]
    runs: int

    @property
    def run(self) -> int:
        return self.settings.run.seed

    @property
    def generations(self) -> int | None:
        return self.settings.run.generations

    def of_run(self, run: int) -> "Trial":
        return self._with(seed=run)

    def capped(self, generations: int | None) -> "Trial":
        if generations is None or self.generations is None or self.generations <= generations:
            return self
        return self._with(generations=generations)

    def _with(self, **changes: int) -> "Trial":
        return replace(
            self, settings=replace(self.settings, run=self.settings.run.model_copy(update=changes))
        )

    def key(self) -> str:
        """Stands for all that decides the result, apart from the run and the length."""
        run, options = self.settings.run, self.settings.options
        plain = (
            run.model_dump(exclude_defaults=True, exclude={"seed", "generations"}),
            options.model_dump(exclude_defaults=True, exclude={"length"}),
        )
        protocol = (self.stage, self.test_worlds, self.purpose, self.changing_episodes, self.readings)
        return _digest([plain, protocol, self.alone, self.settings.callback])

    def evolution(self) -> str:
        """Trials with the same value can be trained as one."""
        run, options = self.settings.run, self.settings.options
        watched = self.settings.callback or run.seconds or run.steps or run.target is not None
        if self.alone or watched or not isinstance(options, EvolutionOptions):
            return _digest([self.experiment, self.variant, self.run])
        shared, left_out = run.model_dump(exclude={"method", "generations"}), {*POOL_SETTINGS, "length"}
        return _digest([shared, options.model_dump(exclude=left_out), self.stage])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_described).encode()).hexdigest()[:10]


def _described(value: Any) -> Any:
    """A function of the user's stands for its source and what it closes over, so that an edit counts."""
    try:
        held = [cell.cell_contents for cell in value.__closure__ or ()]
        return inspect.getsource(value), repr(value.__defaults__), [one for one in held if one is not value]
    except (AttributeError, OSError, TypeError):
        return getattr(value, "__qualname__", None) or repr(value)


def first_trials(experiment: Experiment, runs: int | None = None, quick: bool = False) -> dict[str, Trial]:
    """Each variant's first run. All settings are checked here, before any work."""
    files = (experiment.training_maps, experiment.test_maps)
    maps = tuple(tuple(read_maps(path).maps) for path in files if path is not None)
    stage = Stage(experiment.world, experiment.shared_layout, maps, experiment.random_maps)
    runs = runs or (QUICK_RUNS if quick else experiment.runs)
    trials, known = {}, {"method"}
    for name, variant in experiment.variants.items():
        own = dict(variant.model_extra or {})
        try:
            own = expanded({"method": experiment.settings.get("method", "auto"), **own})
            names = _setting_names(own)
            shared = {key: value for key, value in merged(experiment.settings).items() if key in names}
            settings = _settled(merged(shared, own), experiment.first_seed, quick)
            beside = ["new_worlds"] if experiment.shared_layout else []
            measures = tuple(dict.fromkeys([*ALWAYS, *beside, *experiment.wanted(name)]))
            readings = variant.model_dump(include={"random_ties", "random_idling"}, exclude_defaults=True)
            check_measures(measures, bool(readings), settings.options, stage.worlds(settings.run)[0])
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        known |= names
        trials[name] = Trial(
            experiment.name,
            name,
            settings,
            stage,
            min(experiment.test_worlds, QUICK_WORLDS) if quick else experiment.test_worlds,
            Purpose[experiment.scored_on.upper()],
            experiment.changing_episodes,
            readings,
            variant.alone,
            measures,
            min(runs, variant.runs or runs),
        )
    for name in sorted(merged(experiment.settings).keys() - known):
        raise unknown("setting", name, sorted(known))
    return trials


def _setting_names(values: dict[str, Any]) -> set[str]:
    if not isinstance(values["method"], str) or values["method"] not in PRESETS:
        raise unknown("method", str(values["method"]), PRESETS)
    options = resolve_name(PRESETS[values["method"]].options)
    return {*RunSettings.model_fields, *options.model_fields, "callback"}


def _settled(values: dict[str, Any], seed: int, quick: bool) -> Settings:
    """The settings with their seed, and with the length that a published method has by default."""
    if "seed" in values:
        raise InputError("each run has its own seed; first_seed sets the first")
    settings = settings_or_variant(values)
    run, options = settings.run, settings.options
    changes: dict[str, Any] = {"seed": seed}
    if isinstance(options, SarsaOptions) and not (run.seconds or run.steps or run.generations):
        changes["generations"] = options.length
    if quick and isinstance(options, SarsaOptions):
        changes["generations"] = min(run.generations or QUICK_GENERATIONS, QUICK_GENERATIONS)
    elif quick:
        changes["steps"] = min(run.steps or QUICK_STEPS, QUICK_STEPS)
    if quick and isinstance(options, EvolutionOptions):
        least = max(QUICK_POPULATION, options.elites + options.kept_worst + 1, options.rule_sources)
        changes["population"] = min(options.population, least)
    return settings_or_variant(values | changes)


def round_robin(firsts: Iterable[Trial]) -> Iterator[Trial]:
    """Every run of these variants: the first of each, then the second of each, and so on."""
    trials = list(firsts)
    for number in range(max(trial.runs for trial in trials)):
        yield from (trial.of_run(trial.run + number) for trial in trials if number < trial.runs)
