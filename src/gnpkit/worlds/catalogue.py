"""What `gnpkit worlds` lists. It imports nothing, so that the command answers at once."""

_TWIN = "; trains on a compiled twin"

READY = {
    "tileworld": "three agents push three tiles into holes, on random 12 x 12 boards",
    "tileworld-dynamic": "a 20 x 20 board on which each dropped tile brings a new tile and hole",
    "CartPole-v1": f"balance a pole on a cart{_TWIN}",
    "MountainCar-v0": f"rock a weak car up a hill{_TWIN}",
    "Acrobot-v1": f"swing a two-link arm above a line{_TWIN}",
    "Pendulum-v1": f"swing a pendulum up with a continuous torque{_TWIN}",
    "MountainCarContinuous-v0": "the car on the hill, with a continuous force",
    "LunarLander-v3": "land a rocket; needs gnpkit[gym]",
    "BipedalWalker-v3": "walk on two legs with four motors; needs gnpkit[gym]",
    "FrozenLake-v1": "cross slippery ice without falling in",
    "CliffWalking-v1": "walk along a cliff to the goal",
    "Taxi-v4": "fetch and deliver a passenger",
    "Blackjack-v1": "stick or hit",
    "minigrid:MiniGrid-DoorKey-5x5-v0": "find a key, open a door, reach the goal; needs minigrid",
    "mpe2:mpe/simple_spread-v4": "three agents cover three landmarks; needs mpe2",
}
FORMS = {
    "FILE.xsb": "the Tile-world on your own maps",
    "[PACKAGE:]ID": "any other Gymnasium or PettingZoo id",
    "FILE.py:FUNCTION": "a function that makes an environment or a CompiledWorld",
    "MODULE:FUNCTION": "the same, from an installed module",
}
WORLDS = READY | FORMS
