"""An episode played in the terminal."""

import time
from collections.abc import Iterator

import numpy as np
from PIL import Image
from rich.color import Color
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.style import Style
from rich.table import Table
from rich.text import Text

from gnpkit.arrays import Array
from gnpkit.policy.words import printable
from gnpkit.reporting.watching import Moment, agent_names, natural_fps
from gnpkit.worlds.tileworld import board, drawing
from gnpkit.worlds.tileworld.world import TileWorld, cells_and_agents, present_map

_WIDEST_PICTURE = 64
_CELLS = {
    board.OBSTACLE: ("  ", f"on {drawing.WALL_COLOUR}"),
    board.TILE: ("[]", f"bold #7a4a00 on {drawing.TILE_COLOUR}"),
    board.HOLE: ("()", f"#b9b5a8 on {drawing.HOLE_COLOUR}"),
}


def play_in_terminal(moments: Iterator[Moment], fps: float | None, why: bool) -> Moment:
    """Animated on a terminal; anywhere else a line for each decision. Gives the last moment."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal or console.is_dumb_terminal:
        return _list(moments, why)
    due = time.perf_counter()
    with Live(console=console, auto_refresh=False) as live:
        for moment in moments:
            pace = 1 / (fps or (1 if why else natural_fps(moment))) / moment.world.agents
            due += pace
            if time.perf_counter() < due + pace or why or moment.agent is None:  # a slow terminal skips
                live.update(_screen(moment, why, console), refresh=True)
            time.sleep(max(0, due - time.perf_counter()))
    return moment


def _list(moments: Iterator[Moment], why: bool) -> Moment:
    for turn, moment in enumerate(moments):
        if isinstance(moment.world, TileWorld) and (moment.starts_round or not turn):
            print("", *present_map(moment.connection.state), sep="\n")
        if moment.agent is None:
            print(_status(moment))
        elif why:
            print(_status(moment), moment.explain().text(), "", sep="\n")
        else:
            seen = ", ".join(f"{name}={value}" for name, value in moment.explain(0).observation.items())
            print(f"{_status(moment)}  {moment.action}  <- {seen}")
    return moment


def _status(moment: Moment) -> str:
    if moment.agent is None:
        return f"ended after {moment.step} steps  score {moment.score:.5g}"
    name = f"  {printable(agent_names(moment.world)[moment.agent])}" if moment.world.agents > 1 else ""
    return f"step {moment.step}{name}  score {moment.score:.5g}"


def _screen(moment: Moment, why: bool, console: Console) -> RenderableType:
    text = ""
    if moment.agent is not None:
        explanation = moment.explain()
        seen = "\n".join(explanation.observation_lines())
        text = explanation.text(2) if why else f"Action: {moment.action}\n\n{seen}"
    if isinstance(moment.world, TileWorld):
        view = _board(moment)
    else:
        picture = moment.picture()
        room = (min(_WIDEST_PICTURE, console.width // 2), 2 * max(console.height - 3, 4))
        view = Text() if picture is None else _half_blocks(picture, room)
    sides = Table.grid(padding=(0, 2))
    sides.add_column(no_wrap=True, overflow="crop")
    sides.add_row(view, Text(text))
    return Group(Text(_status(moment), "bold"), sides)


def _board(moment: Moment) -> Text:
    cells, agents = cells_and_agents(moment.connection.state)
    floor = ("  ", f"on {drawing.FLOOR_COLOUR}")
    rows = [[_CELLS.get(cell, floor) for cell in row] for row in cells.tolist()]
    for agent, (row, column, heading) in enumerate(agents):
        colour = drawing.AGENT_COLOURS[agent % len(drawing.AGENT_COLOURS)]
        style = f"bold {colour} on {drawing.FLOOR_COLOUR}{' reverse' * (agent == moment.agent)}"
        rows[row][column] = (("/\\", "=>", "\\/", "<=")[heading], style)
    return Text("\n").join(Text.assemble(*row) for row in rows)


def _half_blocks(picture: Array, room: tuple[int, int]) -> Text:
    """Each character shows two pixels, one above the other."""
    image = Image.fromarray(picture)
    image.thumbnail(room, Image.Resampling.BOX)
    pixels, lines = np.asarray(image).tolist(), []
    for upper, lower in zip(pixels[::2], pixels[1::2], strict=False):
        pairs = zip(upper, lower, strict=True)
        styles = (Style(color=Color.from_rgb(*top), bgcolor=Color.from_rgb(*bottom)) for top, bottom in pairs)
        lines.append(Text.assemble(*(("▀", style) for style in styles)))
    return Text("\n").join(lines)
