"""The physics of Gymnasium's classic-control tasks, whose observations are rounded to float32."""

from math import cos, pi, sin
from typing import Any

import numpy as np

from gnpkit.arrays import Floats
from gnpkit.engine.jit import jitable
from gnpkit.worlds.compiled.turns import Functions

Outcome = tuple[float, bool]


@jitable
def _clipped(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@jitable
def _wrapped(angle: float) -> float:
    return angle if -pi <= angle <= pi else (angle + pi) % (2 * pi) - pi


@jitable
def _observe_state(state: Floats, observation: Floats) -> None:
    for feature in range(len(observation)):
        observation[feature] = np.float32(state[feature])


@jitable
def _reset_cart_pole(state: Floats, random: Any) -> None:
    for cell in range(4):
        state[cell] = random.uniform(-0.05, 0.05)


@jitable
def _step_cart_pole(state: Floats, action: int, random: Any) -> Outcome:
    tick, pole_mass, whole_mass, half_pole = 0.02, 0.1, 1.1, 0.5
    angle, spin = state[2], state[3]
    share = pole_mass / whole_mass
    push = (10.0 if action else -10.0) / whole_mass + share * half_pole * spin * spin * sin(angle)
    spin_change = (9.8 * sin(angle) - push * cos(angle)) / (half_pole * (4 / 3 - share * cos(angle) ** 2))
    state[0] += tick * state[1]
    state[1] += tick * (push - share * half_pole * spin_change * cos(angle))
    state[2] += tick * spin
    state[3] += tick * spin_change
    return 1.0, abs(state[0]) > 2.4 or abs(state[2]) > 12 * pi / 180


@jitable
def _reset_mountain_car(state: Floats, random: Any) -> None:
    state[0] = random.uniform(-0.6, -0.4)


@jitable
def _step_mountain_car(state: Floats, action: int, random: Any) -> Outcome:
    speed = _clipped(state[1] + (0.001 * (action - 1) - 0.0025 * cos(3 * state[0])), 0.07)
    state[0] = position = min(max(state[0] + speed, -1.2), 0.6)
    state[1] = 0.0 if position == -1.2 and speed < 0 else speed
    return -1.0, position >= 0.5 and speed >= 0


@jitable
def _reset_pendulum(state: Floats, random: Any) -> None:
    state[0], state[1] = random.uniform(-pi, pi), random.uniform(-1.0, 1.0)


@jitable
def _step_pendulum(state: Floats, action: Floats, random: Any) -> Outcome:
    angle, spin, torque = state[0], state[1], action[0]
    state[1] = _clipped(spin + 0.05 * (15 * sin(angle) + 3 * torque), 8.0)
    state[0] = _wrapped(angle + 0.05 * state[1])
    return -(_wrapped(angle) ** 2 + 0.1 * spin**2 + 0.001 * torque**2), False


@jitable
def _observe_pendulum(state: Floats, observation: Floats) -> None:
    observation[0], observation[1] = np.float32(cos(state[0])), np.float32(sin(state[0]))
    observation[2] = np.float32(state[1])


@jitable
def _reset_acrobot(state: Floats, random: Any) -> None:
    for cell in range(4):
        state[cell] = np.float32(random.uniform(-0.1, 0.1))


@jitable
def _acrobot_rates(state: Floats, rates: Any, time: float, torque: int) -> tuple[float, float, float, float]:
    """How the state changes, `time` further along `rates`. Each link has mass, length and inertia 1."""
    upper, lower = state[0] + time * rates[0], state[1] + time * rates[1]
    upper_spin, lower_spin = state[2] + time * rates[2], state[3] + time * rates[3]
    bend_cos, bend_sin = cos(lower), sin(lower)
    inertia, coupling = 3.5 + bend_cos, 1.25 + 0.5 * bend_cos
    lower_load = 4.9 * sin(upper + lower)
    upper_load = 14.7 * sin(upper) + lower_load - bend_sin * lower_spin * (0.5 * lower_spin + upper_spin)
    free = torque + coupling / inertia * upper_load - 0.5 * upper_spin**2 * bend_sin - lower_load
    lower_change = free / (1.25 - coupling**2 / inertia)
    return upper_spin, lower_spin, -(coupling * lower_change + upper_load) / inertia, lower_change


@jitable
def _step_acrobot(state: Floats, action: int, random: Any) -> Outcome:
    tick, torque = 0.2, action - 1
    first = _acrobot_rates(state, (0.0, 0.0, 0.0, 0.0), 0.0, torque)  # one Runge-Kutta step
    second = _acrobot_rates(state, first, tick / 2, torque)
    third = _acrobot_rates(state, second, tick / 2, torque)
    fourth = _acrobot_rates(state, third, tick, torque)
    for cell in range(4):
        state[cell] += tick / 6 * (first[cell] + 2 * second[cell] + 2 * third[cell] + fourth[cell])
    state[0], state[1] = _wrapped(state[0]), _wrapped(state[1])
    state[2], state[3] = _clipped(state[2], 4 * pi), _clipped(state[3], 9 * pi)
    high_enough = cos(state[0]) + cos(state[0] + state[1]) < -1
    return 0.0 if high_enough else -1.0, high_enough


@jitable
def _observe_acrobot(state: Floats, observation: Floats) -> None:
    for link in range(2):
        observation[2 * link] = np.float32(cos(state[link]))
        observation[2 * link + 1] = np.float32(sin(state[link]))
        observation[4 + link] = np.float32(state[2 + link])


# For the module and class of each environment: its functions, and the size of its state.
PHYSICS = {
    "cartpole:CartPoleEnv": (Functions(_reset_cart_pole, _step_cart_pole, _observe_state), 4),
    "mountain_car:MountainCarEnv": (Functions(_reset_mountain_car, _step_mountain_car, _observe_state), 2),
    "pendulum:PendulumEnv": (Functions(_reset_pendulum, _step_pendulum, _observe_pendulum), 2),
    "acrobot:AcrobotEnv": (Functions(_reset_acrobot, _step_acrobot, _observe_acrobot), 4),
}
