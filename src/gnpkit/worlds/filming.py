"""Pictures of an episode, drawn by the environment itself while it is played."""

from collections.abc import Callable, Iterator

from gnpkit.arrays import Array, Floats
from gnpkit.engine.frame import ACTION, OVER, STATUS
from gnpkit.worlds.base import Connection, PythonConnection, World

Watcher = Callable[[Array | None], object]


class Filmed(World):
    """A world that shows `watch` a picture in each turn, so one for each row of a trace.

    A picture is RGB, or None if the world draws none. Play this world with a `Simulator`:
    `watch` cannot follow it into another process.
    """

    def __init__(self, world: World, watch: Watcher) -> None:
        self.world, self.watch = world.for_scoring(), watch
        self.interface, self.reference = world.interface, world.reference
        self.agents, self.masked = world.agents, self.world.masked

    def connect(self, frame: Floats, render: bool = True) -> Connection:
        return _Camera(self.world.connect(frame, render=True), self.watch)


class _Camera(PythonConnection):
    def __init__(self, subject: Connection, watch: Watcher) -> None:
        self.subject, self.watch = subject, watch
        super().__init__(subject.frame)

    def episode(self, seed: int) -> Iterator[None]:
        self.subject.reset(seed)
        while self.frame[STATUS] != OVER:
            self.watch(self.subject.render())
            yield
            self.subject.step(int(self.frame[ACTION]))

    def close(self) -> None:
        self.subject.close()
