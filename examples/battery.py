"""A home battery under a changing tariff, as a Gymnasium environment.

    gnpkit check examples/battery.py:make
    gnpkit train examples/battery.py:make
    python examples/battery.py        # trains, and scores the result beside a timer

An episode is three days, hour by hour. The score is what the battery takes off the bill, in pence.
"""

import math

import gymnasium
import numpy as np

import gnpkit

CAPACITY, POWER, EFFICIENCY = 10.0, 3.0, 0.9  # kWh, kW, and the share of a charge that is stored
EXPORT_PRICE = 4.0  # pence for each kWh that is sold
HOURS = 72
HOLD, CHARGE, FOLLOW = range(3)


def bump(hour, peak, width):
    return math.exp(-(((hour - peak) / width) ** 2))


def bill(demand, price):
    return demand * (price if demand > 0 else EXPORT_PRICE)


class Battery(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (4,), np.float64)
    action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.charge, self.market = 0, 0.0, self.np_random.normal(0, 8)
        return self.next_hour(), {}

    def next_hour(self):
        hour, random = self.time % 24, self.np_random
        if hour == 0:
            self.sunshine = random.uniform(0, 3)
        self.market = 0.8 * self.market + random.normal(0, 5)
        self.price = 20 + self.market + 18 * bump(hour, 18, 2.5) - 8 * bump(hour, 3, 3)
        load = random.uniform(0.4, 1.0) + 1.5 * bump(hour, 19, 3) + bump(hour, 7.5, 1.5)
        self.demand = load - self.sunshine * bump(hour, 12.5, 3)  # below 0, the panels have a surplus
        return np.array([hour, self.price, self.charge, self.demand])

    def step(self, action):
        # FOLLOW covers the demand from the battery, or stores the surplus.
        wanted = (0.0, POWER, -self.demand)[action]
        flow = min(max(wanted, -POWER, -self.charge), POWER, (CAPACITY - self.charge) / EFFICIENCY)
        self.charge += flow * EFFICIENCY if flow > 0 else flow
        saving = bill(self.demand, self.price) - bill(self.demand + flow, self.price)
        self.time += 1
        return self.next_hour(), saving, False, False, {}


def make():
    return gnpkit.named(
        gymnasium.wrappers.TimeLimit(Battery(), HOURS),
        features=["hour", "price", "charge", "demand"],
        actions=["hold", "charge", "follow"],
    )


def timer(observation):
    """The usual setting: charge in the cheap hours of the night, and then run the house from the battery."""
    return CHARGE if 2 <= observation[0] <= 6 else FOLLOW


if __name__ == "__main__":
    # One feature to a test and no history keep the rules plain.
    policy = gnpkit.train(make, steps=150_000, max_rules=12, terms=1, order=1, workers=1).policy
    learned, timed = gnpkit.evaluate(policy, make, 300), gnpkit.evaluate(timer, make, 300)
    print(f"{policy}\n\nThis policy saves {learned}\nThe timer saves {timed}")
