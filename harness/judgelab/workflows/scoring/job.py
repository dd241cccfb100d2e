"""What is to be scored, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from judgelab.model.rubric import Rubric
from judgelab.model.tables import Items
from judgelab.runner.ledger import Ledger
from judgelab.workflows.live_judge import LiveJudge


@dataclass(frozen=True, kw_only=True)
class Job:
    judges: Sequence[LiveJudge]
    items: Items
    """`item_id` and the fields that judges may see, in the order in which to call."""
    rubric: Rubric
    concurrency: int
    """Calls in flight for each endpoint."""
    ledger: Ledger = field(default_factory=lambda: Ledger(None))
    variant: str | None = None
    occasion: str | None = None
    """Set to ask again past the cache. The new replies are kept apart from the old."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers make the calls."""


@dataclass(frozen=True, kw_only=True)
class Calls:
    made: int
    """Calls that were sent and had an outcome, however many attempts each took."""
    cached: int
    """Calls that a stored reply answered, or an identical call of this run."""
    failed: int
    """Judgments that are neither ok nor pending."""
    cost_usd: float | None
    """What the ledger has spent. None if the cost of any reply that it received is unknown."""


@dataclass(frozen=True, kw_only=True)
class Scored:
    judgments: pl.DataFrame
    """A row for every planned judgment, `pending` where the run did not reach it."""
    calls: Calls
    stopped: tuple[str, ...]
    """Each reason why the run ended early, with its remedy."""
    interrupted: bool
