"""Conformance checks, for a plugin's own tests under any test runner. The built-ins pass them."""

from judgelab.testing.checks import check, check_plugin

__all__ = ["check", "check_plugin"]
