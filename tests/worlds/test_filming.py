import numpy as np
import pytest

from gnpkit.engine.simulator import Simulator, Task
from gnpkit.graph.genome import Choice, Graph
from gnpkit.graph.walk import graphs_controller
from gnpkit.worlds.filming import Filmed
from gnpkit.worlds.resolve import open_world


def film(name, settings):
    world, pictures = open_world(name, settings), []
    controller = graphs_controller([Graph(0, ((Choice((0,), action=1),),))], world.interface)
    task = Task(controller, np.array([0]), np.array([7]), record=True)
    return pictures, Simulator(Filmed(world, pictures.append)).play(task).trace


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1", "mpe2:mpe/simple_spread-v4"])
def test_each_turn_has_a_picture(name):
    pictures, trace = film(name, {"max_steps": 4})
    assert len(pictures) == len(trace.frames)
    assert pictures[0].shape[2:] == (3,)
    assert (pictures[0] != pictures[-1]).any()


def test_a_world_that_draws_nothing_still_plays():
    pictures, _ = film("tileworld", {"steps": 2})
    assert pictures == [None] * 9
