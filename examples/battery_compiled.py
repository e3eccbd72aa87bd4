"""The home battery of battery.py as a compiled world: two plain functions over an array of floats.

gnpkit check examples/battery_compiled.py:make
gnpkit train examples/battery_compiled.py:make
python examples/battery_compiled.py
"""

from battery import CAPACITY, EFFICIENCY, HOURS, POWER, bill, bump, timer

import gnpkit

# The state. With no `observe` function, its first cells are the features.
HOUR, PRICE, CHARGE, DEMAND, MARKET, SUNSHINE = range(6)


def next_hour(state, random):
    hour = state[HOUR]
    if hour == 0:
        state[SUNSHINE] = random.uniform(0, 3)
    state[MARKET] = 0.8 * state[MARKET] + random.normal(0, 5)
    state[PRICE] = 20 + state[MARKET] + 18 * bump(hour, 18, 2.5) - 8 * bump(hour, 3, 3)
    load = random.uniform(0.4, 1.0) + 1.5 * bump(hour, 19, 3) + bump(hour, 7.5, 1.5)
    state[DEMAND] = load - state[SUNSHINE] * bump(hour, 12.5, 3)


def reset(state, random):
    state[MARKET] = random.normal(0, 8)
    next_hour(state, random)


def step(state, action, random):
    price, charge, demand = state[PRICE], state[CHARGE], state[DEMAND]
    wanted = (0.0, POWER, -demand)[action]
    flow = min(max(wanted, -POWER, -charge), POWER, (CAPACITY - charge) / EFFICIENCY)
    state[CHARGE] += flow * EFFICIENCY if flow > 0 else flow
    state[HOUR] = (state[HOUR] + 1) % 24
    next_hour(state, random)
    return bill(demand, price) - bill(demand + flow, price), False


def make():
    return gnpkit.CompiledWorld(
        reset,
        step,
        features=["hour", "price", "charge", "demand"],
        actions=["hold", "charge", "follow"],
        state_size=6,
        max_steps=HOURS,
    )


if __name__ == "__main__":
    policy = gnpkit.train(make, steps=500_000, max_rules=12, terms=1, order=1, workers=1).policy
    learned, timed = gnpkit.evaluate(policy, make, 300), gnpkit.evaluate(timer, make, 300)
    print(f"{policy}\n\nThis policy saves {learned}\nThe timer saves {timed}")
