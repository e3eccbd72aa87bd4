"""What the Gymnasium and PettingZoo adapters share."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gnpkit.arrays import Array, Floats
from gnpkit.worlds.base import DEFAULT_MAX_STEPS, PythonConnection, World, WorldReference, checked_max_steps
from gnpkit.worlds.codec import Writer, action_reader, mask_writer, observation_writer
from gnpkit.worlds.factories import Factory
from gnpkit.worlds.spaces import Group, describe_spaces

CONTROL = "control"  # the setting that names the agents which a policy plays


class Recipe(NamedTuple):
    """A factory and the world's settings."""

    factory: Factory
    options: Mapping[str, Any]

    def make(self, render: bool = False) -> Any:
        keywords = {name: value for name, value in self.options.items() if name != CONTROL}
        offers: dict[str, Any] = {"render_mode": "rgb_array"} if render else {}
        if "max_steps" in keywords:
            offers["max_steps"] = checked_max_steps(keywords.pop("max_steps"))
        return self.factory.make(keywords, offers)

    def release(self, env: Any) -> None:
        if self.factory.owns and hasattr(env, "close"):
            env.close()


class Seat(NamedTuple):
    """How one agent's observations get into the frame, and its actions out of it."""

    number: int
    write_observation: Writer
    write_mask: Writer
    read_action: Callable[[], Any]


class EnvironmentConnection(PythonConnection):
    def __init__(self, world: "EnvironmentWorld", frame: Floats, render: bool) -> None:
        self.world, self.env = world, world.recipe.make(render)
        self.cells: Any = frame.data
        interface = world.interface
        roles = {agent: role for role in interface.roles for agent in role.agents}
        self.seats = [
            Seat(
                number,
                observation_writer(interface, roles[agent], frame),
                mask_writer(interface, roles[agent], frame),
                action_reader(interface, roles[agent], frame),
            )
            for number, agent in enumerate(world.agent_names)
        ]
        super().__init__(frame)

    def render(self) -> Array | None:
        core = self.env.unwrapped
        if "rgb_array" not in getattr(core, "metadata", {}).get("render_modes", ()):
            return None
        mode, core.render_mode = getattr(core, "render_mode", None), "rgb_array"
        try:
            image = core.render()
        finally:
            core.render_mode = mode
        return None if image is None else np.array(image)

    def close(self) -> None:
        self.world.recipe.release(self.env)


class EnvironmentWorld(World):
    """A world whose copies are Python environments. `env` is one, which is looked at and not kept."""

    connection_type: ClassVar[type[EnvironmentConnection]]

    def __init__(
        self, recipe: Recipe, reference: WorldReference, env: Any, groups: list[Group], limit: int | None
    ) -> None:
        self.recipe, self.reference, self.groups = recipe, reference, groups
        self.interface, self.remarks = describe_spaces(groups)
        own_agents = {agent for group in groups for agent in group.agents}
        listed = map(str, getattr(env, "possible_agents", groups[0].agents))
        self.agent_names = tuple(agent for agent in listed if agent in own_agents)
        self.agents = len(self.agent_names)
        self.masked = len(groups) > 1 or any(
            part.kind == "mask" for part in self.interface.roles[0].observation.parts
        )
        # Many environments end their episodes themselves, by an attribute with one of these names.
        counted = [getattr(env.unwrapped, name, None) for name in ("max_steps", "max_cycles")]
        own = [steps for steps in counted if isinstance(steps, int)]
        self.max_steps: int = recipe.options.get("max_steps") or limit or max([DEFAULT_MAX_STEPS, *own])
        if not (limit or own or "max_steps" in recipe.options):
            self.remarks += (f"an episode is cut at {self.max_steps:,} steps; world.max_steps changes that",)

    def connect(self, frame: Floats, render: bool = False) -> EnvironmentConnection:
        return self.connection_type(self, frame, render)
