"""Getting every live judge's judgments: plan, call what is not cached, read the replies."""

from judgelab.workflows.scoring.dry_run import preview
from judgelab.workflows.scoring.job import Calls, Job, Scored
from judgelab.workflows.scoring.rounds import score, score_each

__all__ = ["Calls", "Job", "Scored", "preview", "score", "score_each"]
