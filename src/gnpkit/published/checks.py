"""Checking a checkpoint's arrays before compiled code reads them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from gnpkit.errors import InputError
from gnpkit.judgments import Judgment, Test
from gnpkit.policy.checks import check_conditions
from gnpkit.published.breeding import create
from gnpkit.published.ledger import ANY, Ledger
from gnpkit.published.population import Breeding
from gnpkit.published.repertoire import Repertoire
from gnpkit.worlds.interface import Interface

if TYPE_CHECKING:
    from gnpkit.published.evolution import Evolution, Generation


def check_judgments(judgments: Iterable[Judgment], interface: Interface) -> None:
    check_conditions([tuple(Test(0, judgment, (0,)) for judgment in judgments)], interface)


def check_ledger(ledger: Ledger, order: int, repertoire: Repertoire) -> None:
    ends = [*repertoire.branches[: len(repertoire.judgments)], len(repertoire.interface.actions)]
    if not (
        ledger.rules.shape == (len(ledger), order, len(ends))
        and ledger.keys.shape == ledger.strengths.shape == (len(ledger),)
        and (ledger.keys.dtype.name, ledger.rules.dtype.name) == ("uint64", "int16")
        and ((ledger.rules >= ANY) & (ledger.rules < ends)).all()
        and (ledger.rules[:, :, -1] != ANY).all()
        and np.isfinite(ledger.strengths).all()
    ):
        raise InputError("its rules are of another shape")


def check_generation(state: "Generation", method: "Evolution") -> None:
    options = method.options
    check_judgments((judgment for sensor in state.sensors for judgment in sensor), method.world.interface)
    repertoire = method.repertoire(state.sensors)
    example = create(1, Breeding(options, repertoire, method.search.random()))
    for graphs in (state.population, state.champion):
        graphs.check(repertoire, example, "it")
    shape = (options.population, options.training_worlds)
    shapes = (state.scores.shape, state.marks.shape)
    scored = shapes == (shape, (*shape, example.nodes)) and state.marks.dtype == np.uint8
    if (len(state.population), len(state.champion)) != (shape[0], 1) or (len(state.scores) and not scored):
        raise InputError("its population or training worlds are of another number")
    if len(state.ledgers) != len(method.collectors):
        raise InputError("it has other pools")
    for ledger, collector in zip(state.ledgers, method.collectors, strict=True):
        check_ledger(ledger, collector.order, repertoire)
