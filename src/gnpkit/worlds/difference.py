"""Whether a policy fits a world. Names and learned action values may differ; nothing else may."""

from gnpkit.worlds.interface import Interface, Space

_TYPES = {
    "discrete": "Discrete",
    "multidiscrete": "MultiDiscrete",
    "multibinary": "MultiBinary",
    "box": "Box",
}


def difference(policy: Interface, world: Interface) -> str | None:
    """The first way in which the world is not what the policy expects."""
    pairs = [("its number of kinds of agent", str(len(policy.roles)), str(len(world.roles)))]
    for ours, theirs in zip(policy.roles, world.roles, strict=False):
        whose = "its" if len(world.roles) == 1 else f"{theirs.agents[0]}'s"
        pairs += _pairs(f"{whose} observation", ours.observation, theirs.observation)
        pairs += _pairs(f"{whose} action", ours.action, theirs.action)
    for known, offered in zip(policy.features, world.features, strict=False):
        kinds = (f"one of {len(f.values)} values" if f.values else "a number" for f in (known, offered))
        pairs.append((f"feature {offered.name!r}", next(kinds), next(kinds)))
    pairs.append(("its count of features, actions and values", _counts(policy), _counts(world)))
    for what, expected, found in pairs:
        if expected != found:
            return f"{what} is {found}, and the policy's is {expected}"
    return None


def _counts(interface: Interface) -> str:
    return f"{len(interface.features)}, {len(interface.actions)}, {len(interface.action_values[0])}"


def _pairs(what: str, ours: Space, theirs: Space) -> list[tuple[str, str, str]]:
    pairs = [(what, space_text(ours), space_text(theirs))]
    for one, (key, other) in zip(ours.parts, theirs.named_parts(), strict=False):
        pairs += _pairs(f"{what}[{key!r}]", one, other)
    return pairs


def space_text(space: Space) -> str:
    """One level of a space, in Gymnasium's words."""
    if space.kind == "dict":
        return f"Dict({', '.join(map(str, space.keys))})"
    if space.kind == "tuple":
        return f"Tuple of {len(space.parts)}"
    if space.kind in ("mask", "ignored"):
        return "an action mask" if space.kind == "mask" else "ignored"
    details = [] if space.kind == "discrete" else [f"shape {space.shape}"]
    if space.low and space.kind != "multibinary":
        ranges = [f"{low:.7g} to {high:.7g}" for low, high in zip(space.low, space.high, strict=False)]
        details += ranges if len(set(ranges)) > 1 else ranges[:1]
    return f"{_TYPES[space.kind]}({', '.join(details)})"
