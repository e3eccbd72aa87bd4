"""An agent: a policy with the memory of one episode, asked for one decision at a time."""

from typing import TYPE_CHECKING, Any

import numpy as np

from gnpkit.engine.frame import ACTION, BAD_OBSERVATION, LESSON
from gnpkit.engine.jit import entry_point
from gnpkit.engine.simulator import describe_bad_feature
from gnpkit.engine.streams import MASK
from gnpkit.errors import InputError, unknown
from gnpkit.worlds.codec import action_reader, mask_writer, observation_writer
from gnpkit.worlds.interface import Interface, Role

if TYPE_CHECKING:
    from gnpkit.policy.explanation import Explanation
    from gnpkit.policy.policy import Policy

_MEMORY = ("frame", "memory", "history", "learned", "scratch", "notes")


class Agent:
    def __init__(self, policy: "Policy", seed: int = 0, name: str | None = None) -> None:
        interface, controller = policy.interface, policy.controller
        self.policy, self.role = policy, role_of(interface, name)
        frame = np.zeros(interface.layout.size)
        self.scene = controller.scene(interface, policy.guards, frame, agents=1, masked=True)
        self._tables = controller.tables
        self._cells: Any = frame.data
        self._decide = entry_point(controller.tables.act(), self._tables, self.scene, 0)
        self._write_observation = observation_writer(interface, self.role, frame)
        self._write_mask = mask_writer(interface, self.role, frame)
        self._read_action = action_reader(interface, self.role, frame)
        self._values = None if self.role.action.kind == "discrete" else controller.action_values[0]
        self._all_allowed = np.ones(self.role.actions)
        self.reset(seed)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy goes on from the same point of the episode, apart from the original."""
        memory = {name: getattr(self.scene, name) for name in _MEMORY}
        name = next(iter(self.role.agents), None)
        return Agent, (self.policy, 0, name), (memory, self._noted)

    def __setstate__(self, state: tuple[dict[str, Any], int]) -> None:
        memory, self._noted = state
        for name, values in memory.items():
            getattr(self.scene, name)[:] = values

    def reset(self, seed: int = 0) -> None:
        """Forget the episode so far, and anything learned in it."""
        self._decide(self._tables, self.scene, int(seed) & MASK)
        if len(self.scene.learned):
            self.scene.learned[:] = self.policy.controller.knowledge[0]
        self._cells[LESSON], self._noted, self._restricted = 0.0, -1, True

    def act(self, observation: Any, mask: Any = None) -> Any:
        """The action, a member of the action space. `mask` has a flag for each action: true if allowed."""
        try:
            if self._restricted:
                self._write_mask(self._all_allowed)
                self._restricted = bool(self.policy.guards)
            self._write_observation(observation)
            if mask is not None:
                self._restricted = True
                self._write_mask(mask)
        except (ValueError, TypeError, KeyError, IndexError) as error:
            raise InputError(f"this observation does not fit the policy: {error}") from error
        self._noted = self._decide(self._tables, self.scene, -1)
        if self._noted < 0:
            if self._noted == -BAD_OBSERVATION:
                raise InputError(describe_bad_feature(self.policy.interface, self.scene.frame))
            raise InputError("the action mask and the guards leave no action")
        self._cells[LESSON] = 0.0
        if self._values is not None:
            self.scene.frame[self.policy.interface.layout.values :] = self._values[int(self._cells[ACTION])]
        return self._read_action()

    def reward(self, reward: float) -> None:
        """What the last action earned. Only a policy that learns as it acts uses it."""
        if not np.isfinite(reward):
            raise InputError(f"a reward must be finite, not {reward}")
        self._cells[LESSON] += float(reward)

    @property
    def action_number(self) -> int:
        """The last action's place in `policy.interface.actions`."""
        return int(self._cells[ACTION])

    def explain(self) -> "Explanation":
        """Why it took its last action. Print the result, or read its fields."""
        if self._noted < 0:
            raise InputError("there is no decision to explain; call act() first")
        return self.policy.explainer.explain(self.scene, self.scene.notes[: self._noted])


def role_of(interface: Interface, name: str | None) -> Role:
    roles = {agent: role for role in interface.roles for agent in role.agents}
    if len(interface.roles) == 1:
        return interface.roles[0]
    if name is None:
        raise InputError(f"this world's agents have different spaces; give a name: {', '.join(roles)}")
    if name not in roles:
        raise unknown("agent", name, roles)
    return roles[name]
