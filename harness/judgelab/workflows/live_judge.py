"""A calling judge, together with the study entry that describes it."""

from dataclasses import dataclass

from judgelab.sdk import CallingJudge, CallOptions, JudgeType


@dataclass(frozen=True, kw_only=True)
class LiveJudge:
    name: str
    type: JudgeType
    options: CallOptions
    judge: CallingJudge
