"""Chooses the items that people will label, and records the chance that each had."""

from judgelab.workflows.sampling.drawing import draw_sample
from judgelab.workflows.sampling.request import DrawRequest

__all__ = ["DrawRequest", "draw_sample"]
