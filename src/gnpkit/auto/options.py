"""The settings of `auto`."""

from typing import Literal

from pydantic import Field

from gnpkit import limits
from gnpkit.judgments import MAX_TERMS
from gnpkit.validation import Options

OptionalStage = Literal["chart", "evolve", "accumulate", "tune", "grow", "shrink"]


class AutoOptions(Options):
    max_rules: int = Field(500, ge=1, le=limits.RULES, description="the most rules in the result")
    max_nodes: int = Field(13, ge=3, le=200, description="the most nodes in a graph")
    order: int = Field(3, ge=1, le=limits.ORDER, description="the steps that a rule sees, with the present")
    terms: int = Field(MAX_TERMS, ge=1, le=MAX_TERMS, description="the most features in a weighted sum")
    discount: float | None = Field(None, gt=0, le=1, description="in tuning; unset, by the episodes' length")
    smoothing: float = Field(0.8, ge=0, le=1, description="the lambda of generalised advantage estimation")
    batch: int | None = Field(None, ge=1, le=10_000, description="the least episodes to play at a time")
    stages: tuple[OptionalStage, ...] = Field(
        ("chart", "evolve", "accumulate", "tune", "grow", "shrink"),
        min_length=1,
        description="the stages that run",
    )
    random_conditions: bool = Field(False, description="a control: swap evolved conditions for random ones")
