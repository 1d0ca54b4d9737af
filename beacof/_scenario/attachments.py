"""The data that settings brought, such as people or a network."""

from collections.abc import Mapping
from typing import Any

import attrs


def attachment_name(setting: str, value: object) -> str:
    """What the plan stores it under."""
    return f"{setting}={value}"


@attrs.frozen
class Attachments:
    _stored: Mapping[str, Any] = attrs.field(factory=dict)

    def of(self, setting: str, value: object) -> Any:
        """What the setting's reader made of that value, or None if the value brings no data."""
        return self._stored.get(attachment_name(setting, value))
