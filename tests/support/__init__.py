"""What several test modules share."""

from tests.support.server import KEY, MODEL, Exchange, Fault, Server, closed_port, error

__all__ = ["KEY", "MODEL", "Exchange", "Fault", "Server", "closed_port", "error"]
