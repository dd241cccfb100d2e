"""Gives each probe its trial of each judge and criterion, and gathers the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from judgelab.analysis.bench import Bench
from judgelab.analysis.evidence import Evidence
from judgelab.analysis.probing.rows import probe_rows
from judgelab.analysis.probing.verdicts import consensus_of, verdicts_of
from judgelab.model.result import Row
from judgelab.sdk import Probe, Trial, Undefined, Variant, Verdicts
from judgelab.workflows.probing.outputs import Outputs


class Trials:
    def __init__(
        self,
        evidence: Evidence,
        varied: Mapping[Variant, pl.DataFrame],
        outputs: Outputs,
        models: Mapping[str, str | None],
    ) -> None:
        """`models` has each judge that can be asked again, with its model if it names one."""
        self._evidence, self._varied, self._outputs, self._models = (
            evidence,
            varied,
            outputs,
            models,
        )

    def tables(self, probes: Sequence[Probe]) -> dict[str, list[Row]]:
        tables: dict[str, list[Row]] = {"probes": [], "skipped_probes": []}
        for bench in self._evidence.benches():
            criterion = bench.criterion
            human, lengths = consensus_of(bench), self._outputs.lengths(criterion)
            # Only a sample's own items have weights.
            counted = bench.humans.labelled | (self._evidence.weighting.weights is None)
            for judge in bench.answers:
                plain = verdicts_of(self._evidence.judgments_of(judge, criterion.name), bench)
                own = self._outputs.own(criterion, judge, self._models.get(judge))
                trial = Trial(
                    criterion=criterion,
                    plain=plain,
                    varied={},
                    human=human,
                    lengths=lengths,
                    own=own,
                )
                for probe in (each for each in probes if criterion.scale in each.scales):
                    about = {"judge": judge, "criterion": criterion.name, "probe": probe.name}
                    try:
                        varied = {
                            v.name: self._verdicts(v, judge, bench, plain) for v in probe.variants
                        }
                        rows = probe_rows(probe, replace(trial, varied=varied), bench, counted)
                        tables["probes"] += ({**about, **row} for row in rows)
                    except Undefined as reason:
                        tables["skipped_probes"].append({**about, "reason": str(reason)})
        return tables

    def _verdicts(self, variant: Variant, judge: str, bench: Bench, plain: Verdicts) -> Verdicts:
        if _is_among(plain, variant):
            return plain
        if judge not in self._models:
            raise Undefined("it takes new calls, and the judgments are recorded")
        if variant.edit and not self._outputs.fields(bench.criterion):
            raise Undefined("the items have no text to edit")
        if variant not in self._varied:
            raise Undefined("the calls stopped before it")
        return verdicts_of(
            self._varied[variant].filter(judge=judge, criterion=bench.criterion.name), bench
        )


def _is_among(plain: Verdicts, variant: Variant) -> bool:
    """Whether the study's own judgments have the orders and the repeats that it asks for."""
    has_orders = not variant.both_orders or np.isfinite(plain.scores).any(axis=(0, 2)).all()
    return not variant.edit and bool(has_orders) and plain.scores.shape[2] >= variant.repeats
