"""Map files, in Sokoban's text notation."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gnpkit import limits
from gnpkit.arrays import Array
from gnpkit.errors import InputError
from gnpkit.files import read_text
from gnpkit.worlds.tileworld.board import FACING_UP, FLOOR, HOLE, OBSTACLE, TILE

SYMBOLS = {FLOOR: "-", OBSTACLE: "#", TILE: "$", HOLE: ".", **dict(enumerate("^>v<", FACING_UP))}
_CELLS = {symbol: cell for cell, symbol in SYMBOLS.items()} | dict.fromkeys(" _*", FLOOR) | {"@": FACING_UP}
_CELL_OF_BYTE = bytes(_CELLS.get(chr(byte), OBSTACLE) for byte in range(256))
_FOREIGN = re.compile(r"[^-#$.^>v<@ _*+]")

Map = tuple[str, ...]  # rows of equal length, in SYMBOLS alone


class MapFile(NamedTuple):
    maps: list[Map]
    remarks: list[str]  # which maps were left out


def read_maps(path: Path) -> MapFile:
    maps, remarks = [], []
    for number, (line, rows) in enumerate(_blocks(read_text(path), path), 1):
        name = f"{path}: map {number} (line {line})"
        if any("+" in row for row in rows):
            remarks.append(f"{name} is left out: it has an agent on a hole ('+')")
        else:
            maps.append(clean_map(rows, name))
    if not maps:
        raise InputError(remarks[0] if remarks else f"{path} holds no map")
    return MapFile(maps, remarks)


def _blocks(text: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each run of rows that is more than floor, with the line on which it starts."""
    lines = text.splitlines()
    if len(lines) > limits.MAP_FILE_LINES:
        raise InputError(f"{path} has {len(lines):,} lines; the limit is {limits.MAP_FILE_LINES:,}")
    lines = ["", *map(str.rstrip, lines), ""]
    is_row = [bool(line) and not _FOREIGN.search(line) for line in lines]
    start = 0
    for number, line in enumerate(lines):
        if is_row[number]:
            start = start or number
            continue
        foreign = _FOREIGN.search(line)
        if foreign and not line.lstrip().startswith(";"):
            walled = line.lstrip().startswith("#") and line.endswith("#")
            if walled or (is_row[number - 1] and is_row[number + 1]):
                place = f"{path}, line {number}, column {foreign.start() + 1}"
                raise InputError(f"{place}: {foreign[0]!r} is not a map character")
        if start and "".join(lines[start:number]).strip(" -_"):
            yield start, lines[start:number]
        start = 0


def clean_map(rows: Sequence[str], name: str) -> Map:
    """Check a map, fill out its rows, and turn floor that no agent could reach into obstacle."""
    width = max(map(len, rows), default=0)
    if max(width, len(rows)) > limits.MAP_SIDE:
        raise InputError(f"{name} is {width} x {len(rows)}; the limit is {limits.MAP_SIDE} a side")
    if foreign := re.search(rf"{_FOREIGN.pattern}|\+", "".join(rows)):
        raise InputError(f"{name}: {foreign[0]!r} is not a map character")
    grid = cells_of([row.ljust(width, "#") for row in rows])
    agents, tiles, holes = (grid >= FACING_UP).sum(), (grid == TILE).sum(), (grid == HOLE).sum()
    if not agents or not tiles:
        raise InputError(f"{name} has no {'tile' if agents else 'agent'}")
    if holes < tiles:
        raise InputError(f"{name} has fewer holes ({holes}) than tiles ({tiles})")
    if agents > limits.AGENTS:
        raise InputError(f"{name} has {agents} agents; the limit is {limits.AGENTS}")
    from scipy.ndimage import label  # slow to import, and only maps need it

    regions, _ = label(grid != OBSTACLE)
    grid[(grid == FLOOR) & ~np.isin(regions, regions[grid >= FACING_UP])] = OBSTACLE
    return rows_of(grid)


def cells_of(rows: Sequence[str]) -> Array:
    cells = bytearray("".join(rows).encode().translate(_CELL_OF_BYTE))
    return np.frombuffer(cells, np.uint8).reshape(len(rows), len(rows[0]) if rows else 0)


def rows_of(cells: Array) -> Map:
    return tuple(row.tobytes().decode().translate(SYMBOLS) for row in cells.astype(np.uint8))
