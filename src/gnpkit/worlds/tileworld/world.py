"""The Tile-world's settings, and the world that they describe."""

from collections.abc import Iterable, Mapping
from copy import copy
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from gnpkit import limits
from gnpkit.arrays import Array, Floats
from gnpkit.engine.jit import world_function
from gnpkit.validation import Options, validated
from gnpkit.worlds.base import Connection, World, WorldReference
from gnpkit.worlds.interface import Feature, Interface, Role, Space, discrete_space
from gnpkit.worlds.tileworld import board, solvable
from gnpkit.worlds.tileworld.cycles import diary_size
from gnpkit.worlds.tileworld.dynamics import STAY, advance
from gnpkit.worlds.tileworld.maps import Map, cells_of, clean_map, read_maps, rows_of

CELLS = ("floor", "obstacle", "tile", "hole", "agent")
DIRECTIONS = ("ahead", "behind", "left", "right")
ACTIONS = ("forward", "turn_left", "turn_right", "stay")
FEATURES = (
    *(Feature(name, CELLS) for name in DIRECTIONS),
    *(
        Feature(name, DIRECTIONS)
        for name in ("nearest_tile", "nearest_hole", "hole_from_tile", "second_tile")
    ),
)
PRESETS: dict[str, dict[str, Any]] = {
    "tileworld": {},
    "tileworld-dynamic": {
        "dynamic": True,
        "width": 20,
        "height": 20,
        "obstacles": 20,
        "tiles": 30,
        "steps": 300,
    },
}
MAPS_TO_HOLD_OUT = 10  # with fewer, none can be spared

Weight = Annotated[float, Field(ge=-1e6, le=1e6)]


class TileOptions(Options):
    width: int = Field(12, ge=5, le=limits.MAP_SIDE, description="the outer wall included")
    height: int = Field(12, ge=5, le=limits.MAP_SIDE, description="the outer wall included")
    obstacles: int = Field(8, ge=0, description="inside the outer wall")
    tiles: int = Field(3, ge=1)
    holes: int | None = Field(None, ge=1, description="as many as tiles unless set")
    agents: int = Field(3, ge=1, le=limits.AGENTS)
    steps: int = Field(60, ge=1, le=limits.EPISODE_STEPS, description="the length of an episode")
    dynamic: bool = Field(False, description="a new tile and hole follow each drop; the score is the drops")
    weights: tuple[Weight, Weight, Weight] = Field(
        (100, 20, 10), description="of drops, distance and steps left"
    )
    layout: int | None = Field(None, ge=0, lt=2**31, description="a seed that fixes obstacles and agents")
    maps: tuple[tuple[str, ...], ...] = Field((), description="maps as rows of text, in place of random ones")
    hold_out: bool = Field(False, description="keep some maps for validation and some for the test")
    solvable: bool = Field(False, description="only boards on which each tile can reach a hole of its own")
    swap_turns: bool = Field(False, description="turn_left turns right, and turn_right left")

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.solvable and self.maps:
            raise ValueError("solvable applies only to random boards, not to maps")
        return self

    @model_validator(mode="after")
    def _check_room(self) -> Self:
        holes = self.holes or self.tiles
        if holes < self.tiles:
            raise ValueError(f"there are fewer holes ({holes}) than tiles ({self.tiles})")
        before_holes = self.obstacles + self.agents + self.tiles
        # Tiles keep off the wall, and what is placed before them may all land there too.
        inner, whole = (self.width - 4) * (self.height - 4), (self.width - 2) * (self.height - 2)
        if not self.maps and (before_holes > inner or before_holes + holes > whole):
            raise ValueError(
                f"a {self.width} x {self.height} board has no room for {self.obstacles} obstacles, "
                f"{self.agents} agents, {self.tiles} tiles and {holes} holes"
            )
        return self


class TileWorld(World):
    compiled = True
    trusted = True

    def __init__(self, name: str = "tileworld", options: Mapping[str, Any] | None = None) -> None:
        """`name` is one of PRESETS, or else only a label."""
        given = {**PRESETS.get(name, {}), **(options or {})}
        self.options = validated(TileOptions, given, "world setting")
        self.reference = WorldReference(
            "tileworld", name, self.options.model_dump(mode="json", exclude_unset=True)
        )
        maps = [cells_of(clean_map(rows, f"map {n}")) for n, rows in enumerate(self.options.maps, 1)]
        self.agents = max(
            (int((cells >= board.FACING_UP).sum()) for cells in maps), default=self.options.agents
        )
        self.initial_state = _initial_state(self.options, self.agents, maps)
        highest = tuple(len(feature.values) - 1 for feature in FEATURES)
        observation = Space("multidiscrete", (len(FEATURES),), low=(0,) * len(FEATURES), high=highest)
        names = tuple(f"agent_{agent}" for agent in range(self.agents))
        role = Role(names, observation, discrete_space(len(ACTIONS)), 0, 0, len(ACTIONS))
        self.interface = Interface(FEATURES, ACTIONS, ((0,), (1,), (2,), (3,)), (role,), STAY)

    @classmethod
    def from_file(cls, path: Path, options: Mapping[str, Any] | None = None, training: bool = False) -> Self:
        """For `training`, a file with enough maps keeps some of them unseen."""
        maps, remarks = read_maps(path)
        hold_out = training and len(maps) >= MAPS_TO_HOLD_OUT
        world = cls(path.name, {"hold_out": hold_out, **(options or {}), "maps": maps})
        if world.options.hold_out:
            remarks.append("every fifth map was kept from training, and the score comes from those")
        elif training:
            remarks.append("the score comes from the same maps as training")
        world.remarks = tuple(remarks)
        return world

    def connect(self, frame: Floats, render: bool = False) -> Connection:
        function = solvable.advance if self.options.solvable else advance
        return Connection(world_function(function, np.int32).address, self.initial_state.copy(), frame)

    def carrying_over(self) -> Self:
        """A dynamic world whose episodes start on the board that the last one left. For one worker only."""
        world = copy(self)
        world.repeatable, world.initial_state = False, self.initial_state.copy()
        world.initial_state[board.CARRY_OVER] = True
        return world

    def paths(self, seed: int, actions: Iterable[int]) -> list[list[int]]:
        """The rows and columns, in turn, through which these actions lead each agent."""
        connection = self.connect(self.new_frame())
        connection.reset(seed)
        state = connection.state
        positions = state[board.AGENTS_AT + board.POSITION :: board.AGENT_SIZE][: state[board.AGENTS]]
        visited = [positions.tolist()]
        for action in actions:
            connection.step(action)
            visited.append(positions.tolist())
        return [
            [part - 1 for position, _ in groupby(path) for part in divmod(position, 1 << board.SHIFT)]
            for path in zip(*visited, strict=True)
        ]

    def map_of(self, seed: int) -> Map:
        """The board with which an episode starts."""
        connection = self.connect(self.new_frame())
        connection.reset(seed)
        return present_map(connection.state)


def cells_and_agents(state: Array) -> tuple[Array, list[tuple[int, int, int]]]:
    """The grid, and each agent's row, column and heading."""
    height, width, stride = state[[board.HEIGHT, board.WIDTH, board.STRIDE]]
    grid = state[state[board.GRID_AT] :][: (height + 2) * stride].reshape(-1, stride)
    agents = state[board.AGENTS_AT :][: state[board.AGENTS] * board.AGENT_SIZE].reshape(-1, board.AGENT_SIZE)
    places = [
        ((position >> board.SHIFT) - 1, (position & board.COLUMNS) - 1, heading)
        for position, heading in agents[:, [board.POSITION, board.HEADING]].tolist()
    ]
    return grid[1 : height + 1, 1 : width + 1], places


def present_map(state: Array) -> Map:
    cells, agents = cells_and_agents(state)
    cells = cells.copy()
    for row, column, heading in agents:
        cells[row, column] = board.FACING_UP + heading
    return rows_of(cells)


def _initial_state(options: TileOptions, agents: int, maps: list[Array]) -> Array:
    height = max((cells.shape[0] for cells in maps), default=options.height)
    width = max((cells.shape[1] for cells in maps), default=options.width)
    holes = max((int((cells == board.HOLE).sum()) for cells in maps), default=options.holes or options.tiles)
    tiles_at = board.AGENTS_AT + agents * board.AGENT_SIZE
    grid_at = tiles_at + 2 * holes
    cells = (height + 2) * (width + 2)
    diary_at = grid_at + cells * (3 + options.solvable * solvable.LAYERS)
    state = np.zeros(diary_at + diary_size(agents), np.int32)
    fields = {
        board.WIDTH: width,
        board.HEIGHT: height,
        board.STRIDE: width + 2,
        board.OBSTACLES: 0 if maps else options.obstacles,
        board.FIRST_TILES: 0 if maps else options.tiles,
        board.FIRST_HOLES: holes,
        board.STEP_LIMIT: options.steps,
        board.DYNAMIC: options.dynamic,
        board.LAYOUT: -1 if options.layout is None else options.layout,
        board.TILES_AT: tiles_at,
        board.HOLES_AT: tiles_at + holes,
        board.GRID_AT: grid_at,
        board.SCRATCH_AT: grid_at + 3 * cells,
        board.DIARY_AT: diary_at,
        board.STAMPS: cells,
        board.BEARINGS: 2 * cells,
        board.SWAP_TURNS: options.swap_turns,
        **{board.WEIGHTS + index: round(weight * 1000) for index, weight in enumerate(options.weights)},
    }
    state[list(fields)] = list(fields.values())
    return _with_maps(state, maps, options.hold_out and len(maps) >= MAPS_TO_HOLD_OUT) if maps else state


def _with_maps(state: Array, maps: list[Array], hold_out: bool) -> Array:
    stored = [np.concatenate([cells.shape[::-1], cells.ravel()]) for cells in maps]
    *places, lists_at = np.cumsum([len(state), *map(len, stored)])
    lists = [np.array(places)] * 3
    if hold_out:
        tenth = np.arange(len(maps)) % 10
        lists = [lists[0][chosen] for chosen in ((tenth != 2) & (tenth % 5 != 4), tenth == 2, tenth % 5 == 4)]
    counted = [np.concatenate([[len(chosen)], chosen]) for chosen in lists]
    state[board.MAP_LISTS_AT] = lists_at
    list_places = lists_at + np.cumsum([3, *map(len, counted[:-1])])
    return np.concatenate([state, *stored, list_places, *counted]).astype(np.int32)
