"""Pictures of the Tile-world's board."""

from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageDraw

from gnpkit.arrays import Array
from gnpkit.worlds.tileworld import board
from gnpkit.worlds.tileworld.world import cells_and_agents

FLOOR_COLOUR, WALL_COLOUR, TILE_COLOUR, HOLE_COLOUR = "#f6f4ee", "#566074", "#f2a93b", "#1c2230"
AGENT_COLOURS = ("#2f6bdf", "#d6407f", "#11936a", "#8352d9")
LEGEND = (("tile", TILE_COLOUR), ("hole", HOLE_COLOUR), ("obstacle", WALL_COLOUR))
_WIDEST = 640
_DRAWN_SIZE = 192  # a cell is drawn large and then reduced, which smooths its edges


def picture(state: Array, acting: int | None = None) -> Array:
    """RGB. The cell of the agent that is `acting` is marked."""
    cells, agents = cells_and_agents(state)
    side = next((side for side in (48, 32, 16, 8, 4, 2) if side * max(cells.shape) <= _WIDEST), 1)
    ground = np.where(cells == board.AGENT_CELL, board.FLOOR, cells).astype(np.uint8)
    pixels = _ground(ground.tobytes(), len(cells), side).copy()
    for agent, (row, column, heading) in enumerate(agents):
        colour = AGENT_COLOURS[agent % len(AGENT_COLOURS)]
        pixels[row, :, column] = _sprite(board.AGENT_CELL, side, colour, agent == acting, heading)
    return pixels.reshape(len(cells) * side, -1, 3)


@lru_cache(1)
def _ground(cells: bytes, rows: int, side: int) -> Array:
    """[row, y, column, x, colour]. Most turns leave it as it was."""
    sprites = np.stack([_sprite(kind, side) for kind in range(board.AGENT_CELL)])
    return np.ascontiguousarray(sprites[np.frombuffer(cells, np.uint8).reshape(rows, -1)].swapaxes(1, 2))


@cache
def _sprite(
    kind: int, side: int, colour: str = FLOOR_COLOUR, marked: bool = False, heading: int = 0
) -> Array:
    image = Image.new("RGB", (_DRAWN_SIZE,) * 2, WALL_COLOUR if kind == board.OBSTACLE else FLOOR_COLOUR)
    pen = ImageDraw.Draw(image)
    if kind != board.OBSTACLE:
        pen.rectangle((0, 0, 191, 191), outline="#e4e0d5", width=3)
    if kind == board.TILE:
        pen.rounded_rectangle((26, 26, 165, 165), 22, TILE_COLOUR, "#c67f14", 9)
    elif kind == board.HOLE:
        pen.ellipse((26, 26, 165, 165), HOLE_COLOUR, "#b9b5a8", 10)
    elif kind == board.AGENT_CELL:
        if marked:
            pen.rounded_rectangle((2, 2, 189, 189), 34, "#ffffff", colour, 12)
        pen.polygon([(96, 26), (154, 160), (96, 130), (37, 160)], colour)
    return np.rot90(np.asarray(image.resize((side, side), Image.Resampling.BOX)), -heading).copy()
