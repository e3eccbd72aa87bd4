"""A policy as text: what `gnpkit show` prints."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gnpkit.baselines.table import Row, Table
from gnpkit.graph.genome import Choice, Graph
from gnpkit.graph.simplify import longest_walks
from gnpkit.policy.policy import Policy
from gnpkit.policy.words import Words, counted, printable
from gnpkit.rules.pool import Pool, Rule

_WIDEST_CONDITION = 84  # longer ones push their own action to the right, and no other
_DEEPEST_NESTING = 12
_MATCHING = {
    "average": "The action whose matching rules have the highest mean strength acts.",
    "partial": "Rules count as far as they match; the action whose best-matching rules are strongest acts.",
    "complete": "Only rules that match in every part count; the action with the strongest of them acts.",
    "complete-past": "Rules whose past matches count as far as their present does; the strongest acts.",
    "weighted": "Each rule scores its match times its strength; the action with the best scores acts.",
}


class RuleText(NamedTuple):
    condition: str
    action: str
    strength: str


def describe(policy: Policy, most: int | None = None) -> str:
    """`most` limits the rules or rows that are listed."""
    words, program = Words(policy.interface), policy.program
    lines = [headline(policy), how_it_acts(policy), *preamble(policy, words), ""]
    if isinstance(program, Graph):
        lines += graph_lines(program, words)
    else:
        rules = rule_texts(program, words, most)
        lines += aligned(rules)
        if len(rules) < program.size:
            lines.append(f"  ... and {program.size - len(rules):,} more")
    return "\n".join(lines).rstrip()


def caption(policy: Policy) -> list[str]:
    """What must stand beside a picture or an export."""
    return [f"{headline(policy)} {how_it_acts(policy)}", *preamble(policy, Words(policy.interface))]


def size_text(policy: Policy) -> str:
    return counted(policy.size, {"rules": "rule", "table": "row"}.get(policy.kind, "node"))


def headline(policy: Policy) -> str:
    program = policy.program
    kind = "pool" if isinstance(program, Pool) else program.kind
    facts = ["samples its actions" if policy.samples else "is deterministic"]
    if program.learns:
        facts.append("learns as it acts")
    if isinstance(program, Pool) and program.order > 1:
        facts.append(f"looks {counted(program.order - 1, 'step')} back")
    return f"A {kind} of {size_text(policy)} for {printable(policy.world.name)}. It {' and '.join(facts)}."


def how_it_acts(policy: Policy) -> str:
    program = policy.program
    if isinstance(program, Table):
        return f"The matching row gives the action. Without one, the agent {idling(policy)}."
    if isinstance(program, Pool):
        if program.matching != "sum":
            return _MATCHING[program.matching]
        choice = "the chances are their softmax" if program.samples else "the highest acts"
        return f"Each action scores the sum of its rules that hold; {choice}."
    if restarts(program) and not _may_idle(policy, program):
        return "Every step starts at the top and ends at an action."
    text = f"It starts at node {program.start}. An action ends the step, and says where the next one starts."
    if len(program.nodes[0]) > 1:
        text += " A node prefers its choice with the highest Q."
    return text


def restarts(graph: Graph) -> bool:
    """Whether every action leads back to the start, as in a tree."""
    choices = (choice for node in graph.reachable() for choice in graph.nodes[node])
    return len(graph.nodes[0]) == 1 and all(
        one.links[0] == graph.start for one in choices if one.action is not None
    )


def idling(policy: Policy) -> str:
    idle = policy.interface.idle_action
    return (
        "repeats its last action"
        if idle is None
        else f"takes the action {Words(policy.interface).actions[idle]}"
    )


def preamble(policy: Policy, words: Words) -> list[str]:
    """What must be known beside the rules or nodes: the time limit, the actions' values and the guards."""
    lines, program = [], policy.program
    if isinstance(program, Graph) and policy.guards:
        lines.append("An action that a guard forbids is passed by, on to the node that follows it.")
    if isinstance(program, Graph) and _may_idle(policy, program):
        judgment, step, connection = program.delays
        most = counted(-(-step // (judgment + connection)), "node")
        lines.append(
            f"After {most} without an action, the agent {idling(policy)}; the next step goes on from there."
        )
    for action, name in enumerate(words.actions):
        if policy.interface.role_with(action).action.kind == "box":
            lines.append(f"Action {name} = {words.action_values(action)}")
    return [*lines, *(f"Guard: {words.guard(guard)}" for guard in policy.guards)]


def _may_idle(policy: Policy, graph: Graph) -> bool:
    """Whether a step can run out of time."""
    if len(graph.nodes[0]) > 1:
        return True
    forbidden = frozenset(action for guard in policy.guards for action in guard.forbidden)
    return max(longest_walks(graph, forbidden).values()) >= graph.delays.processing


def rule_texts(program: Pool | Table, words: Words, most: int | None = None) -> list[RuleText]:
    if isinstance(program, Table):
        return [rule_text(row_rule(program, row), words, summed=False) for row in program.rows[:most]]
    return [rule_text(rule, words, program.matching == "sum") for rule in program.rules[:most]]


def row_rule(table: Table, row: Row) -> Rule:
    best = max(row.q_values)
    return Rule(table.condition(row), row.q_values.index(best), best)


def rule_text(rule: Rule, words: Words, summed: bool) -> RuleText:
    strength = f"{round(rule.strength * 100) / 100:+.2f}" if summed else f"{rule.strength:.5g}"
    return RuleText(words.condition(rule.condition, summed), words.actions[rule.action], strength)


def aligned(rules: Sequence[RuleText]) -> list[str]:
    conditions = [rule.condition if rule.condition == "always" else f"if {rule.condition}" for rule in rules]
    left = max((len(text) for text in conditions if len(text) <= _WIDEST_CONDITION), default=0)
    middle = max((len(rule.action) for rule in rules), default=0)
    right = max((len(rule.strength) for rule in rules), default=0)
    return [
        f"  {condition:<{left}}  -> {rule.action:<{middle}}  {rule.strength:>{right}}"
        for condition, rule in zip(conditions, rules, strict=True)
    ]


def branches(choice: Choice) -> list[tuple[int, list[int]]]:
    """Each node that a judgment leads to, with the results that lead there. The commonest comes last."""
    results: dict[int, list[int]] = {}
    order = range(len(choice.links))
    for result in reversed(order) if choice.judgment and choice.judgment.form else order:  # "yes" first
        results.setdefault(choice.links[result], []).append(result)
    return sorted(results.items(), key=lambda branch: len(branch[1]))


def graph_lines(graph: Graph, words: Words) -> list[str]:
    width = len(str(len(graph.nodes) - 1))
    listing = _choice_lines(graph, words) if len(graph.nodes[0]) > 1 else _Nesting(graph, words).lines()
    return [f"  {'' if node is None else node:>{width}}  {text}".rstrip() for node, text in listing]


def _choice_lines(graph: Graph, words: Words) -> Iterator[tuple[int | None, str]]:
    for node in sorted(graph.reachable()):
        for place, (choice, value) in enumerate(zip(graph.nodes[node], graph.q_values[node], strict=True)):
            if choice.judgment is not None:
                *cases, (otherwise, _) = branches(choice)
                parts = [f"if {words.outcome(choice.judgment, results)}, go to {to}" for to, results in cases]
                text = "; ".join([*parts, f"{'else ' * bool(parts)}go to {otherwise}"])
            elif choice.action is not None:
                text = f"do {words.actions[choice.action]}, next step at {choice.links[0]}"
            else:
                text = f"skip to {choice.links[0]}"
            yield None if place else node, f"{'or' if place else '  '} Q {value:<7.3g} {text}"


class _Nesting:
    """A plain graph as nested ifs. A node that only one branch leads to is written inside that branch."""

    def __init__(self, graph: Graph, words: Words) -> None:
        self.graph, self.words, self._restarts = graph, words, restarts(graph)
        self.choices = {node: graph.nodes[node][0] for node in graph.reachable()}
        self.parents = Counter(link for choice in self.choices.values() for link in set(choice.links))
        self.heads, self._seen = [graph.start], {graph.start}

    def lines(self) -> Iterator[tuple[int | None, str]]:
        for head in self.heads:  # it grows as the blocks refer to others
            if head != self.graph.start:
                yield None, ""
            yield from self._block(head, 0)

    def _refer(self, node: int) -> int:
        if node not in self._seen:
            self._seen.add(node)
            self.heads.append(node)
        return node

    def _block(self, node: int, depth: int) -> Iterator[tuple[int | None, str]]:
        (links, judgment, action), indent = self.choices[node], "    " * depth
        if action is not None:
            onward = "" if self._restarts else f", next step at {self._refer(links[0])}"
            yield node, f"{indent}do {self.words.actions[action]}{onward}"
        elif judgment is None or len(set(links)) == 1:
            idle = "skip" if judgment is None else f"whatever {self.words.quantity(judgment)} is, go"
            yield node, f"{indent}{idle} to {self._refer(links[0])}"
        else:
            cases = branches(self.choices[node])
            for place, (link, results) in enumerate(cases):
                test = f"if {self.words.outcome(judgment, results)}"
                head = test if place == 0 else "else" if place == len(cases) - 1 else f"else {test}"
                yield None if place else node, f"{indent}{head}:"
                is_own = self.parents[link] == 1 and link != self.graph.start and depth < _DEEPEST_NESTING
                if is_own or self.choices[link].action is not None:
                    yield from self._block(link, depth + 1)
                else:
                    yield None, f"{indent}    go to {self._refer(link)}"
