"""Making attempts on the workers of a Dask cluster.

Limits, retries, the budget and the store stay in the process that runs the command.
"""

from judgelab.workflows.scoring.cluster.workers import Cluster

__all__ = ["Cluster"]
