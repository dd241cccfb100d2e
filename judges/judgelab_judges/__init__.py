"""The built-in judge types. Each imports its heavy libraries only when it has a call to make."""

from judgelab.sdk import JudgeType, hookimpl
from judgelab_judges import endpoint, litellm_judge, mapped, mock, recorded, transformers_judge


@hookimpl
def judgelab_judges() -> list[JudgeType]:
    modules = (endpoint, litellm_judge, mapped, mock, recorded, transformers_judge)
    return [module.JUDGE_TYPE for module in modules]
