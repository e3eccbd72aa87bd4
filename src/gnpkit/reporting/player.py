"""What the report's episode player shows, packed for its script."""

import gzip
import json
from base64 import b64encode
from contextlib import closing
from itertools import islice
from typing import Any

from gnpkit.arrays import Ints
from gnpkit.engine.runner import Runner
from gnpkit.policy.explanation import Explanation, percent
from gnpkit.policy.policy import Policy
from gnpkit.reporting.patches import PatchSheet
from gnpkit.reporting.watching import RANKS, agent_names, natural_fps, watch
from gnpkit.worlds.base import World
from gnpkit.worlds.tileworld import drawing
from gnpkit.worlds.tileworld.world import TileWorld

# Of one episode:
_MOST_TURNS = 1000
_MOST_PICTURES = 250  # that an environment draws, which is slow
_MOST_PATCHES = 8000
# Of one turn:
_MOST_RULES, _MOST_FEATURES, _MOST_ACTIONS = 100, 48, 10


def player_data(policy: Policy, world: World, seeds: Ints) -> str:
    """The best, typical and worst episode, on these seeds, as gzipped JSON in base64."""
    with Runner(world, 1, guards=policy.guards) as runner:
        played = runner.play(policy.controller, seeds)
    sheet, is_board = PatchSheet(), isinstance(world, TileWorld)
    conditions: dict[int, str] = {}
    episodes, fps = [], 10.0
    for name, seed, length, score in zip(
        RANKS, seeds.tolist(), played.steps.tolist(), played.scores, strict=True
    ):
        shown, before, turns = min(length, _MOST_TURNS), len(sheet), []
        stride = 1 if is_board else -(-max(shown, 1) // _MOST_PICTURES)
        sheet.cut()
        with closing(watch(policy, world, seed)) as moments:
            for place, moment in enumerate(islice(moments, _MOST_TURNS + 1)):
                turn: dict[str, Any] = {
                    "step": moment.step,
                    "agent": moment.agent,
                    "score": f"{moment.score:.5g}",
                }
                if moment.agent is not None:
                    turn |= _decision(moment.explain(_MOST_RULES), conditions) | {"action": moment.action}
                is_due = (
                    place % stride == 0
                    and len(sheet) - before <= _MOST_PATCHES * place / max(shown, 1) + 1000
                )
                if (is_due or moment.agent is None) and (picture := moment.picture(True)) is not None:
                    turn["patches"] = sheet.add(picture)
                turns.append(turn)
                fps = natural_fps(moment)
        episodes.append({"name": name, "seed": seed, "score": f"{score:.5g}", "turns": turns})
    data = {
        "episodes": episodes,
        "sheet": sheet.as_json(),
        "conditions": conditions,
        "agents": agent_names(world) if world.agents > 1 else [],
        "colours": drawing.AGENT_COLOURS if is_board else [],
        "turnsPerSecond": fps * world.agents,
        "mostRules": _MOST_RULES,
    }
    return b64encode(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)).decode()


def _decision(why: Explanation, conditions: dict[int, str]) -> dict[str, Any]:
    scores, chances = why.scores or {}, why.probabilities or {}
    leading = sorted(scores, key=lambda action: (action != why.action, -scores[action]))[:_MOST_ACTIONS]
    conditions.update((rule.number, rule.condition) for rule in why.rules)
    return {
        "taken": why.action,
        "reason": why.reason,
        "seen": list(islice(why.observation.items(), _MOST_FEATURES)),
        "forbidden": list(islice(why.forbidden.items(), _MOST_ACTIONS)),
        "path": [(visit.node, visit.next, visit.text) for visit in why.path],
        "rules": [
            (rule.number, rule.action, why.amount(rule.gives), round(100 * rule.match)) for rule in why.rules
        ],
        "actions": [
            (action, why.amount(score), round(chances[action], 3), percent(chances[action]))
            for action, score in scores.items()
            if action in leading
        ],
    }
