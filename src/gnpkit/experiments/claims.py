"""Judging claims, and the tables that show them."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise, product
from math import inf
from typing import Literal, NamedTuple

from gnpkit.arrays import Floats
from gnpkit.experiments.definition import Claim, Experiment, Term
from gnpkit.experiments.measures import CURVES
from gnpkit.experiments.records import ENOUGH_RUNS, Sample, Shelf
from gnpkit.experiments.statistics import LEVEL, estimate

Verdict = Literal["holds", "does not hold", "inconclusive", "not run"]


class Finding(NamedTuple):
    experiment: str
    claim: str
    published: str
    ours: str  # means, with their 95% intervals
    verdict: Verdict
    runs: int
    length: str  # in generations


def verdict_of(quantities: Sequence[Floats], within: tuple[float, float] | None) -> Verdict:
    """Each quantity, a value for each run, should lie in the range, or without one be above 0.

    The claim holds if every interval says so. One against it is enough, so those are widened.
    """
    if len(quantities[0]) < ENOUGH_RUNS:
        return "inconclusive"
    low, high = within or (0, inf)
    plain = [estimate(values) for values in quantities]
    if all((low <= one.low if within else low < one.low) and one.high <= high for one in plain):
        return "holds"
    wide = [estimate(values, LEVEL / len(quantities)) for values in quantities]
    return "does not hold" if any(one.high < low or one.low > high for one in wide) else "inconclusive"


def judged(claim: Claim, experiment: Experiment, shelf: Shelf) -> Finding:
    terms = dict(zip(claim.terms, experiment.terms_of(claim), strict=True))
    sample = shelf.sample(term.variant for term in terms.values())
    if not sample.runs:
        return Finding(experiment.name, claim.text, claim.published, "", "not run", 0, "")
    values = {
        text: sample.values(term._replace(at=1.0) if term.measure in CURVES and term.at is None else term)
        for text, term in terms.items()
    }
    pairs = [pair for higher, lower in pairwise(claim.order) for pair in product(higher, lower)]
    if claim.wins:
        values = {f"{a} over {b}": (values[a] > values[b]).mean(axis=1) for a, b in pairs}
    quantities = (
        [*values.values()] if claim.wins or claim.values else [values[a] - values[b] for a, b in pairs]
    )
    ours = "; ".join(f"{text} {estimate(found)}" for text, found in values.items())
    verdict = "inconclusive" if _too_short(sample, shelf) else verdict_of(quantities, claim.within)
    return Finding(
        experiment.name, claim.text, claim.published, ours, verdict, sample.runs, length_of(sample, shelf)
    )


def _too_short(sample: Sample, shelf: Shelf) -> bool:
    """Runs cut to under a third of their length say little about the whole."""
    trials = [shelf.trials[name] for name in sample.records]
    return any(
        (trial.capped(sample.cap).generations or 0) < (trial.generations or 0) // 3 for trial in trials
    )


def length_of(sample: Sample, shelf: Shelf) -> str:
    """The generations that were run, and those that should be if they are more."""
    trials = [shelf.trials[name] for name in sample.records]
    ran = {trial.capped(sample.cap).generations for trial in trials}
    whole, cut = (
        "/".join(map(str, sorted(filter(None, one)))) for one in ({t.generations for t in trials}, ran)
    )
    return f"{cut} of {whole}" if cut != whole else whole or "its budget"


def claims_table(findings: Iterable[Finding]) -> str:
    rows = [(*finding[1:4], f"**{finding.verdict}**", finding.runs, finding.length) for finding in findings]
    return markdown_table(("claim", "published", "ours", "verdict", "runs", "generations"), rows)


def scores_table(experiment: Experiment, shelf: Shelf) -> str:
    measures = ["training", "test", *(["new_worlds"] if experiment.shared_layout else []), "size"]
    rows = []
    for name in experiment.variants:
        if (sample := shelf.sample([name])).runs:
            figures = (estimate(sample.values(Term(name, measure))) for measure in measures)
            rows.append((name, *figures, sample.runs, length_of(sample, shelf)))
    heads = (measure.replace("_", " ") for measure in measures)
    return markdown_table(("variant", *heads, "runs", "generations"), rows)


def markdown_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [[plain_text(str(cell)) for cell in row] for row in (head, ["---"] * len(head), *rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + "\n"


def plain_text(text: str) -> str:
    """Text that Markdown shows as it is, but for emphasis."""
    return re.sub(r"([\\|<\[`])", r"\\\1", " ".join(text.split()))
