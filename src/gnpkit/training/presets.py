"""The methods that have names."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Preset(NamedTuple):
    """`options` and `method` name an Options class and a Method class, which load only when used."""

    summary: str
    options: str
    method: str
    values: Mapping[str, Any] = {}


PRESETS = {
    "auto": Preset(
        "the default: evolves graphs, accumulates and tunes rules, and picks the smallest of the best",
        "gnpkit.auto.options:AutoOptions",
        "gnpkit.auto.method:Auto",
    ),
}
