"""One criterion of each kind."""

from judgelab.model.rubric import Criterion, Scale


def criterion(scale, levels=(), name="quality", question="How does it do?", **others):
    return Criterion(
        name=name, question=question, scale=Scale(scale), levels=tuple(map(str, levels)), **others
    )


FIVE = criterion("ordinal", range(1, 6))
TEN = criterion("ordinal", range(1, 11))
SIGNED = criterion("ordinal", range(-2, 3))
HUNDRED = criterion("continuous", range=(0.0, 100.0))
UNIT = criterion("continuous", range=(0.0, 1.0))
YES_NO = criterion("binary", ["no", "yes"], name="grounded")
SAFETY = criterion("binary", ["unsafe", "safe"], name="safety")
SUPPORT = criterion("ordinal", ["not supported", "partly supported", "supported"])
TOPIC = criterion("nominal", ["billing", "billing dispute", "how_to", "other"], name="topic")
PAIR = criterion("pairwise", ["a", "b", "tie"], name="better", sides=("chosen", "rejected"))
