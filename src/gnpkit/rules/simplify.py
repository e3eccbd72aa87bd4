"""Making a pool or a table smaller without changing any action that it takes."""

from dataclasses import replace

from gnpkit.baselines.table import Table
from gnpkit.judgments import Condition
from gnpkit.regions import everything, region_of
from gnpkit.rules.pool import MAX_STRENGTH, Pool, Rule
from gnpkit.rules.voting import UNIT
from gnpkit.worlds.interface import Interface


def simplify_pool(pool: Pool, interface: Interface) -> Pool:
    if pool.matching == "sum":
        return replace(pool, rules=_summed(pool, interface))
    if pool.matching != "average":
        return pool  # every rule, even one that cannot hold, moves its action's threshold
    strengths = [rule.strength for rule in pool.rules]
    scale = {max(strengths, default=0.0), min([0.0, *strengths])}  # strengths count as shares of this range
    kept = (
        rule
        for rule in pool.rules
        if rule.strength in scale or _meaning(rule.condition, interface) is not None
    )
    return replace(pool, rules=tuple(kept))


def simplify_table(table: Table, interface: Interface) -> Table:
    rows = {row.results: row for row in table.rows}.values()  # of equal rows, the last counts
    possible = (row for row in rows if _meaning(table.condition(row), interface) is not None)
    return replace(table, rows=tuple(possible))


def _meaning(condition: Condition, interface: Interface) -> object:
    """Equal for conditions that hold at the same times, and None for one that never does."""
    region = region_of(condition, interface)
    if not all(region.values()):
        return None
    telling = (item for item in region.items() if item[1] != everything(item[0], interface))
    return frozenset(telling), max((test.lag for test in condition), default=0)


def _summed(pool: Pool, interface: Interface) -> tuple[Rule, ...]:
    """Rules that mean the same become the first of them, with the sum of their strengths."""
    meanings = {condition: _meaning(condition, interface) for condition in {rule[0] for rule in pool.rules}}
    groups: dict[object, list[Rule]] = {}
    for rule in pool.rules:
        if meanings[rule.condition] is not None:
            groups.setdefault((meanings[rule.condition], rule.action), []).append(rule)
    rules = []
    for group in groups.values():
        total = sum(round(rule.strength * UNIT) for rule in group) / UNIT
        if abs(total) > MAX_STRENGTH:
            rules += group
        elif total:
            rules.append(group[0]._replace(strength=total))
    return tuple(rules)
