"""A throwaway certificate authority, and a certificate from it for loopback."""

import ssl
from pathlib import Path

import trustme

from tests.servers.programs import HOST


def write_certificates(folder: Path, name: str = HOST) -> tuple[str, Path]:
    """The authority's file for clients, and the key with its certificate for the server."""
    authority = trustme.CA()
    ca_file, server_file = folder / "ca.pem", folder / "server.pem"
    authority.cert_pem.write_to_path(ca_file)
    authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(server_file)
    return str(ca_file), server_file


def server_context(server_file: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(server_file)
    return context
