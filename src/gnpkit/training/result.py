"""What a run gives back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gnpkit.evaluation import Evaluation
from gnpkit.policy.policy import Policy

# The keys: generation, stage, seconds, steps, best, mean, validation, size, and a method's details.
Row = dict[str, Any]


@dataclass(frozen=True, repr=False)
class Result:
    policy: Policy
    evaluation: Evaluation  # on unseen episodes
    steps: int
    search_seconds: float
    log: list[Row]
    settings: dict[str, Any]
    versions: dict[str, str]
    remarks: tuple[str, ...] = ()
    out: Path | None = None
    before: float | None = None  # after `adapt`: the old policy's mean on the same episodes

    @property
    def mean(self) -> float:
        return self.evaluation.mean

    def summary(self) -> dict[str, Any]:
        return {
            **self.evaluation.summary(),
            "kind": self.policy.kind,
            "size": self.policy.size,
            "samples": self.policy.samples,
            "steps": self.steps,
            "search_seconds": self.search_seconds,
            "generations": len(self.log),
            "remarks": list(self.remarks),
            "out": None if self.out is None else str(self.out),
            **({} if self.before is None else {"before": self.before}),
        }

    def _repr_html_(self) -> str:
        from gnpkit.reporting.notebook import result_html

        return result_html(self)

    def __repr__(self) -> str:
        return f"<Result: {self.policy.kind} of size {self.policy.size}, scoring {self.evaluation}>"
