"""Reads a judge's reply. When it is ambiguous the result is a failure, never a guess."""

from judgelab.prompting.replies.reader import read_joint_reply, read_reply

__all__ = ["read_joint_reply", "read_reply"]
