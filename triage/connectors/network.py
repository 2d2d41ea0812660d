"""What all connections share: verified TLS, and plain words for what went wrong."""

import ipaddress
import ssl
from pathlib import Path
from ssl import create_default_context

from triage.errors import ServiceDown


def tls_context(service: str, ca_file: str | None) -> ssl.SSLContext:
    context = create_default_context()
    paths = ssl.get_default_verify_paths()
    if not (paths.cafile or paths.capath):  # as with python.org's builds for macOS
        context.load_verify_locations(public_authorities())
    if ca_file:
        try:
            context.load_verify_locations(Path(ca_file).expanduser())
        except OSError as error:
            raise ServiceDown(
                f"{service}: ca_file {ca_file} can't be used: {cause(error)}."
            ) from None
    return context


def public_authorities() -> str:
    import certifi

    return ssl.get_default_verify_paths().cafile or certifi.where()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def cause(error: BaseException) -> str:
    """The words may still hold a secret."""
    link: BaseException | None = error
    while link is not None:  # libraries wrap the error that says most
        if isinstance(link, ssl.SSLCertVerificationError):
            return f"its TLS certificate is not trusted ({link.verify_message.rstrip('.')})"
        if isinstance(link, ssl.SSLError):
            return f"TLS failed ({link.reason or link.strerror})"
        if isinstance(link, TimeoutError):
            return "it did not answer in time"
        if isinstance(link, OSError) and link.strerror:
            return link.strerror
        link = link.__cause__ or link.__context__
    return str(error) or type(error).__name__
