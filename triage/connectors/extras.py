"""Libraries that the plain install leaves out."""

from importlib.util import find_spec

from triage.errors import BadInput


def require(module: str, extra: str, purpose: str) -> None:
    """Looks without importing, which an idle `sync` has no time for."""
    if find_spec(module) is None:
        raise BadInput(f"{purpose} needs an extra: pip install 'support-triage[{extra}]'")
