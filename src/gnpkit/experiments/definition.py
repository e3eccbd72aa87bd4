"""What an experiment's TOML file holds."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from gnpkit.errors import InputError, unknown
from gnpkit.experiments.measures import CURVES, LISTS, NUMBERS
from gnpkit.training.settings import read_toml
from gnpkit.validation import Options, validated

FOLDER = Path(__file__).parent / "published"
PUBLISHED = ("accumulation", "multi-order", "matching", "pruning", "updating", "credit", "start-node")
BUILT_IN = (*PUBLISHED, "stages", "readings", "readings-dynamic")

Count = Annotated[int, Field(ge=1, le=100_000)]
Names = Annotated[
    tuple[str, ...], Field(min_length=1), BeforeValidator(lambda one: [one] if isinstance(one, str) else one)
]


class Term(NamedTuple):
    """Written `VARIANT`, `VARIANT:MEASURE` or, for a curve at a share of its length, `...@0.2`."""

    variant: str
    measure: str
    at: float | None = None


class Variant(Options):
    """Any other key is a setting of `train`."""

    model_config = ConfigDict(extra="allow")

    runs: Count | None = None  # fewer than the experiment's
    alone: bool = False  # shares no evolution, so that its seconds are its own
    random_ties: bool = False
    random_idling: bool = False


class Claim(Options):
    """With `order`, every term of a group is above every term of the next. With `within`, each of `values`
    lies in the range; or, beside `order`, each difference, or with `wins` the share of worlds won."""

    text: str
    published: str = ""
    measure: str = "test"
    order: tuple[Names, ...] = ()
    values: tuple[str, ...] = ()
    within: tuple[float, float] | None = None
    wins: bool = False

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if len(self.order) == 1 or bool(self.order) == bool(self.values):
            raise ValueError("a claim needs either an order of two or more, or values")
        if (self.values or self.wins) and self.within is None:
            raise ValueError("values and wins need a range, within = [LOW, HIGH]")
        return self

    @property
    def terms(self) -> tuple[str, ...]:
        return self.values or tuple(term for group in self.order for term in group)


class Plot(Options):
    """`lines` names each line of a sweep, or set of bars, and gives its terms, one for each of `x`."""

    title: str
    measure: str = "test"
    variants: tuple[str, ...] = ()
    lines: dict[str, tuple[str, ...]] = Field({})
    x: tuple[float, ...] | tuple[str, ...] = ()
    x_label: str = ""

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if bool(self.variants) == bool(self.lines):
            raise ValueError("a plot needs either variants or lines")
        if any(len(terms) != len(self.x) for terms in self.lines.values()):
            raise ValueError("each of a plot's lines needs a variant for each x")
        return self

    @property
    def terms(self) -> tuple[str, ...]:
        return self.variants or tuple(term for terms in self.lines.values() for term in terms)


class Experiment(Options):
    name: str
    title: str = ""
    world: Any
    runs: Count = 30
    first_seed: int = Field(0, ge=0, lt=2**30)
    test_worlds: Count = 100
    scored_on: Literal["test", "validation"] = "test"
    shared_layout: bool = False  # a run's Tile-worlds have the same obstacles and agents' starts
    training_maps: Path | None = None
    test_maps: Path | None = None
    random_maps: int = Field(0, ge=0, le=10_000)  # solvable ones, added to each of the two
    changing_episodes: Count = 1000
    settings: dict[str, Any] = Field({})  # for each variant whose method has them
    variants: dict[str, Variant] = Field(min_length=1)
    claims: tuple[Claim, ...] = ()
    plots: tuple[Plot, ...] = ()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name in self.variants:
            if not re.match(r"[\w./~]", name) or not name.isprintable():
                raise ValueError(f"a variant's name must begin with a letter or digit, unlike {name!r}")
        if (self.training_maps is None) != (self.test_maps is None):
            raise ValueError("training_maps and test_maps go together")
        for claim in self.claims:
            for term in self.terms_of(claim):
                if term.measure not in (["by_world"] if claim.wins else [*NUMBERS, *CURVES]):
                    raise ValueError(f"the claim {claim.text!r} cannot be judged by {term.measure}")
        for plot in self.plots:
            kinds = {_kind(term) for term in self.terms_of(plot)}
            if len(kinds) > 1 or (plot.lines and kinds != {"number"}):
                raise ValueError(f"the plot {plot.title!r} mixes measures that cannot be drawn together")
        return self

    def term(self, text: str, measure: str) -> Term:
        if text in self.variants:
            variant, at = text, ""
        else:
            rest, _, at = text.partition("@")
            variant, _, named = rest.rpartition(":") if rest not in self.variants else (rest, "", "")
            variant, measure = (variant, named or measure) if variant else (rest, measure)
        if variant not in self.variants:
            raise unknown("variant", variant, self.variants)
        if measure not in [*NUMBERS, *CURVES, *LISTS]:
            raise unknown("measure", measure, [*NUMBERS, *CURVES, *LISTS])
        if at and not (measure in CURVES and re.fullmatch(r"0?\.\d+|1(\.0*)?", at)):
            raise ValueError(f"in {text!r}, @ needs a curve before it and a share up to 1 after it")
        return Term(variant, measure, float(at) if at else None)

    def terms_of(self, part: Claim | Plot) -> list[Term]:
        measure = "by_world" if isinstance(part, Claim) and part.wins else part.measure
        return [self.term(text, measure) for text in part.terms]

    def wanted(self, variant: str) -> Iterator[str]:
        """The measures that claims and plots ask of a variant."""
        parts: list[Claim | Plot] = [*self.claims, *self.plots]
        return (term.measure for part in parts for term in self.terms_of(part) if term.variant == variant)


def _kind(term: Term) -> str:
    if term.measure in NUMBERS or term.at is not None:
        return "number"
    return "curve" if term.measure in CURVES else term.measure.rpartition("_")[2]


def load_experiment(source: str | Path) -> Experiment:
    """A built-in experiment by its name, or a file. Paths in a file start from its folder."""
    path = FOLDER / f"{source}.toml" if source in BUILT_IN else Path(source)
    if not path.suffix and not path.exists():
        raise unknown("experiment", str(source), [*BUILT_IN, "all"])
    values = read_toml(path)
    for name in ("training_maps", "test_maps"):
        if isinstance(values.get(name), str):
            values[name] = path.parent / values[name]
    tables: list[Any] = [values, values.get("settings")]
    tables += values["variants"].values() if isinstance(values.get("variants"), dict) else []
    for table in tables:
        for name in ("world", "method") if isinstance(table, dict) else ():
            file = table[name].partition(":")[0] if isinstance(table.get(name), str) else ""
            if "." in file and (path.parent / file).is_file():
                table[name] = str(path.parent / table[name])
    try:
        return validated(Experiment, {**values, "name": path.stem}, "key")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
