"""The built-in judge types."""

from judgelab.sdk import JudgeType, hookimpl
from judgelab_judges import mock, recorded


@hookimpl
def judgelab_judges() -> list[JudgeType]:
    return [mock.JUDGE_TYPE, recorded.JUDGE_TYPE]
