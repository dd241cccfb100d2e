"""judgelab tells you how far an LLM judge can be trusted.

The command line and `judgelab.sdk` are the public interface. Every other module may change.
"""

__version__ = "0.1.0"
