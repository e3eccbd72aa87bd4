"""Running exported Python and C on lists of observations."""

import ctypes
import runpy
import subprocess

import numpy as np

FLAGS = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow", "-Wconversion"]
DRIVER = """
#include "policy.c"
void run(const double *numbers, const uint8_t *masks, int steps, uint32_t seed, int *actions)
{
    policy_agent agent;
    policy_value observation[POLICY_FEATURES];
    policy_reset(&agent, seed);
    for (int step = 0; step < steps; step++) {
        for (int place = 0; place < POLICY_FEATURES; place++) {
            observation[place] = (policy_value)numbers[step * POLICY_FEATURES + place];
        }
        actions[step] = policy_act(&agent, observation, masks ? masks + step * POLICY_ACTIONS : NULL);
    }
}
"""


def python_agent(policy, folder):
    (file,) = policy.export(folder / "agent.py")
    return runpy.run_path(str(file))["Agent"]


def python_actions(policy, folder, observations, masks=None, seed=0):
    agent = python_agent(policy, folder)(seed)
    masks = [None] * len(observations) if masks is None else masks
    return [agent.act(*given) for given in zip(observations.tolist(), masks, strict=True)]


def c_actions(policy, folder, observations, masks=None, seed=0):
    policy.export(folder / "policy.c")
    (folder / "driver.c").write_text(DRIVER)
    name = f"driver{len(list(folder.iterdir()))}.so"  # a library is loaded only once under one name
    subprocess.run(["gcc", *FLAGS, "-O1", "-shared", "-fPIC", "driver.c", "-o", name], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / name))
    assert library.policy_self_check() == 0
    numbers, actions = np.ascontiguousarray(observations, np.float64), np.zeros(len(observations), np.intc)
    flags = None if masks is None else np.ascontiguousarray(masks, np.uint8).ctypes
    library.run(numbers.ctypes, flags, len(actions), ctypes.c_uint32(seed), actions.ctypes)
    return actions.tolist()
