"""How a policy and a result display themselves in a notebook. Nothing here plays an episode."""

from typing import TYPE_CHECKING

from gnpkit.graph.genome import Graph
from gnpkit.policy import text
from gnpkit.policy.policy import Policy
from gnpkit.policy.words import Words
from gnpkit.templating import render

if TYPE_CHECKING:
    from gnpkit.training.result import Result

_MOST_RULES = 20


def policy_html(policy: Policy, result: "Result | None" = None, charts: tuple[str, ...] = ()) -> str:
    from gnpkit.policy.export.svg import graph_svg

    program, words = policy.program, Words(policy.interface)
    return render(
        "notebook.html",
        policy=policy,
        result=result,
        charts=charts,
        caption=text.caption(policy),
        graph=graph_svg(policy) if isinstance(program, Graph) else None,
        rules=[] if isinstance(program, Graph) else text.rule_texts(program, words, _MOST_RULES),
    )


def result_html(result: "Result") -> str:
    from gnpkit.reporting.charts import learning_chart, spread_chart

    return policy_html(
        result.policy, result, (learning_chart(result.log, result.mean), spread_chart(result.evaluation))
    )
