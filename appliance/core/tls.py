"""The server's certificate."""

import ssl
from pathlib import Path

from appliance.core.errors import Invalid
from appliance.core.settings import ServerSettings


def tls_context(data: Path, server: ServerSettings) -> ssl.SSLContext | None:
    """None while TLS is off. A relative path starts at the data folder."""
    if not (server.tls_certificate or server.tls_key):
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        certificate = data / Path(server.tls_certificate).expanduser()
        key = data / Path(server.tls_key).expanduser() if server.tls_key else None
        context.load_cert_chain(certificate, key, password="")  # or OpenSSL would ask on the terminal
    except (OSError, ValueError, RuntimeError) as error:
        raise Invalid(
            f"The TLS certificate cannot be loaded: {getattr(error, 'strerror', None) or error}. "
            "Set server.tls_certificate and server.tls_key to a matching pair of PEM files without a passphrase."
        ) from None
    return context
