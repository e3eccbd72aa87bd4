"""Acting as a Stable-Baselines3 model does, for one environment or a vector of them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gnpkit.errors import InputError
from gnpkit.policy.agent import Agent, role_of
from gnpkit.worlds.interface import Space

if TYPE_CHECKING:
    from gnpkit.policy.policy import Policy


@dataclass
class Memory:
    """The `state` that `predict` returns: an agent for each environment."""

    agents: list[Agent]
    next_seed: int

    def restart(self, agent: Agent) -> None:
        agent.reset(self.next_seed)
        self.next_seed += 1


def predict(
    policy: "Policy", observation: Any, state: Any, episode_start: Any, deterministic: bool
) -> tuple[Any, Memory]:
    space = role_of(policy.interface, None).observation
    try:
        count = _batch_size(space, observation)
        singles = [observation] if count is None else [_one(space, observation, n) for n in range(count)]
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"this observation does not fit the policy: {error}") from error
    starts = np.zeros(len(singles), bool) if episode_start is None else np.ravel(episode_start)
    if state is None:
        first_seed = 0 if deterministic else int(np.random.default_rng().integers(2**31))
        state = Memory([policy.agent() for _ in singles], first_seed)
        starts = np.ones(len(singles), bool)
    if not isinstance(state, Memory) or not len(state.agents) == len(singles) == len(starts):
        raise InputError(
            f"there are {len(singles)} observations; episode_start needs a flag for each, and state must "
            "be None or what predict last returned for as many"
        )
    actions = []
    for agent, single, start in zip(state.agents, singles, starts, strict=True):
        if start:
            state.restart(agent)
        actions.append(agent.act(single))
    return actions[0] if count is None else np.array(actions), state


def _batch_size(space: Space, observation: Any) -> int | None:
    """How many observations are stacked in this, or None for a single one."""
    for key, part in space.named_parts():
        if part.size:
            return _batch_size(part, observation[key])
    shape = np.shape(observation)
    if shape == space.shape:
        return None
    if not shape or shape[1:] != space.shape:
        raise ValueError(f"it has shape {shape}, which is neither {space.shape} nor a stack of those")
    return int(shape[0])


def _one(space: Space, stacked: Any, index: int) -> Any:
    if not space.parts:
        return stacked[index]
    return {
        key: _one(part, stacked[key], index) for key, part in space.named_parts() if part.kind != "ignored"
    }
