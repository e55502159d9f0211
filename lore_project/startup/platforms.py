"""Where Lore can run. It needs POSIX, and ONNX Runtime has builds for no more than these."""

import platform

from memory.errors import LoreError

MACHINES = {"Linux": ("x86_64", "aarch64"), "Darwin": ("arm64",)}


def require_platform() -> None:
    system = platform.system()
    machine = platform.machine()
    if machine not in MACHINES.get(system, ()):
        raise LoreError(
            f"Lore does not run on {system} {machine}. Use Linux on x86-64 or ARM64 (WSL 2 and Docker count), "
            "or macOS 14 or later on Apple silicon."
        )
