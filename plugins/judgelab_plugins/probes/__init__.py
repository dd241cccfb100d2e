"""The built-in probes."""

from judgelab.sdk import Probe, hookimpl
from judgelab_plugins.probes import injection, kinship, length, position, scale_use, stability


@hookimpl
def judgelab_probes() -> list[Probe]:
    modules = (position, length, kinship, stability, injection, scale_use)
    return [probe for module in modules for probe in module.PROBES]
