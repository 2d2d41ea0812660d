"""A throwaway certificate authority, and a certificate from it for loopback."""

import os
import ssl
from functools import partial
from pathlib import Path

import trustme

from tests.servers.programs import HOST
from triage.connectors import network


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


def no_public_authorities(patch=setattr):
    """Reading them takes a tenth of a second for each connection, and none signed these."""
    empty = partial(ssl.create_default_context, capath=os.devnull)
    patch(network, "create_default_context", empty)
