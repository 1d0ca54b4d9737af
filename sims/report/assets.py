"""The scripts and styles that are inlined, and the policy that lets nothing else load."""

import base64
import hashlib
from importlib.util import find_spec
from pathlib import Path

from beacof import BeacofError

_HERE = Path(__file__).parent
_STYLES = ("page", "episodes")
# Joined into one module, so a file may use the names of those before it.
_SCRIPTS = ("dom", "charts", "findings", "beliefs", "turn", "episode", "list", "main")


def styles() -> str:
    return "\n".join((_HERE / "styles" / f"{name}.css").read_text("utf-8") for name in _STYLES)


def script() -> bytes:
    return _inlinable(b"\n".join((_HERE / "scripts" / f"{name}.js").read_bytes() for name in _SCRIPTS))


def plotly() -> bytes:
    """plotly.js from the installed package, which is slow to import and so is only located."""
    spec = find_spec("plotly")
    if not spec or not spec.origin:
        raise BeacofError("The report's charts need plotly. Install it: pip install plotly")
    return _inlinable((Path(spec.origin).parent / "package_data" / "plotly.min.js").read_bytes())


def policy(*scripts: bytes) -> str:
    """A Content-Security-Policy under which only these scripts run and no request leaves the page."""
    hashes = (f"'sha256-{base64.b64encode(hashlib.sha256(code).digest()).decode()}'" for code in scripts)
    return (
        f"default-src 'none'; script-src {' '.join(hashes)}; style-src 'unsafe-inline'; "
        "img-src data: blob:; base-uri 'none'; form-action 'none'"
    )


def _inlinable(code: bytes) -> bytes:
    # A browser hashes a script after it has normalised the line ends.
    return code.replace(b"\r\n", b"\n").replace(b"</script", rb"<\/script")
