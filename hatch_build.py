"""The dependencies. The embedded model's package is left out where it has no wheel."""

from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import sys_tags

# Darwin 19 to 21 are macOS 10.15 to 12. A kernel's release is not compared, since Linux's is no version.
HAS_A_WHEEL = " and ".join(
    [
        '(sys_platform != "win32" or platform_machine != "ARM64")',
        *(f'"Darwin Kernel Version {darwin}." not in platform_version' for darwin in (19, 20, 21)),
    ]
)


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        # No marker tells musl from glibc, so that goes by the machine that builds.
        musl = any(tag.platform.startswith("musllinux") for tag in sys_tags())
        embedded = [] if musl else [f"{self.config['embedded']}; {HAS_A_WHEEL}"]
        metadata["dependencies"] = [*self.config["dependencies"], *embedded]
