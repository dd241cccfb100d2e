"""How a statistic says that it has no value."""


class Undefined(Exception):
    """A statistic has no value for this data. The message gives the reason, in lower case."""
