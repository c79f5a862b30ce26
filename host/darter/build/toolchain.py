"""The cross-compilers: zig, which pip installs, and Arm's GCC."""

import os
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from darter.errors import InputError, RunError, unknown

_ALWAYS = ("-O2", "-g", "-ffunction-sections", "-fdata-sections", "-fomit-frame-pointer")


class Toolchain(ABC):
    name: str
    how_to_install: str
    cpus: dict[str, tuple[str, ...]]
    compile_flags: tuple[str, ...] = ()
    compact_flags: tuple[str, ...] = ()
    """What firmware adds, to stay small at little cost in speed."""
    smaller_flags: tuple[str, ...] = ()
    """What a brain with a budget for flash adds to those."""
    link_flags: tuple[str, ...] = ()
    bare_libraries: tuple[str, ...] = ()
    """What links an image that has the compiler's arithmetic helpers but no C library."""
    hosted_libraries: tuple[str, ...] = ()

    @abstractmethod
    def _find(self) -> list[str] | None:
        """The command that runs the compiler."""

    @cached_property
    def _version(self) -> str:
        return self._run(["--version"]).splitlines()[0]

    def version(self) -> str | None:
        """None unless it is installed."""
        return self._version if self._find() else None

    def compile(
        self, sources: Sequence[Path], cpu: str, flags: Sequence[str], folder: Path
    ) -> list[Path]:
        """Makes an object file in the folder from each source. Later flags override darter's."""
        common = [*self._target(cpu), *_ALWAYS, *self.compile_flags, *flags, "-c"]

        def compile_one(index: int) -> Path:
            source = sources[index]
            output = folder / f"{source.parent.name}-{source.stem}-{index}.o"
            self._run([*common, str(source), "-o", str(output)])
            return output

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(compile_one, range(len(sources))))

    def link(self, objects: Sequence[Path], cpu: str, flags: Sequence[str], output: Path) -> None:
        inputs = [*map(str, objects), "-Wl,--gc-sections", *self.link_flags, *flags]
        self._run([*self._target(cpu), *inputs, "-o", str(output)])

    def _target(self, cpu: str) -> tuple[str, ...]:
        if cpu not in self.cpus:
            raise unknown("CPU", cpu, self.cpus)
        return self.cpus[cpu]

    def _run(self, arguments: Sequence[str]) -> str:
        command = self._find()
        if not command:
            raise InputError(f"the {self.name} toolchain is not installed: {self.how_to_install}")
        result = subprocess.run([*command, *arguments], capture_output=True, errors="replace")
        if result.returncode:
            raise RunError(f"{self.name} failed:\n{result.stderr.strip()}")
        return result.stdout


class _Zig(Toolchain):
    name = "zig"
    how_to_install = "install darter's `firmware` extra"
    cpus = {  # noqa: RUF012
        "cortex-m0plus": ("-target", "thumb-freestanding-eabi", "-mcpu=cortex_m0plus"),
        "cortex-m4": ("-target", "thumb-freestanding-eabihf", "-mcpu=cortex_m4+vfp4d16sp"),
        "cortex-m7": ("-target", "thumb-freestanding-eabihf", "-mcpu=cortex_m7+fp_armv8d16"),
    }
    compile_flags = ("-fno-sanitize=undefined", "-fno-stack-protector", "-fno-unwind-tables")
    # Unrolling every loop adds a third to the dragonfly's flash, and saves 1% of its instructions.
    compact_flags = ("-mllvm", "-unroll-runtime=false", "-mllvm", "-unroll-allow-partial=false")
    smaller_flags = ("-Os",)  # 8% less flash, for up to 4% more instructions
    link_flags = ("-O2", "-g")

    def _find(self) -> list[str] | None:
        package = find_spec("ziglang")
        if package is None or package.origin is None:
            return None
        return [str(Path(package.origin).with_name("zig")), "cc"]


class _Gcc(Toolchain):
    name = "gcc"
    how_to_install = "put arm-none-eabi-gcc on the PATH"
    cpus = {  # noqa: RUF012
        "cortex-m0plus": ("-mthumb", "-mcpu=cortex-m0plus"),
        "cortex-m4": ("-mthumb", "-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"),
        "cortex-m7": ("-mthumb", "-mcpu=cortex-m7", "-mfloat-abi=hard", "-mfpu=fpv5-d16"),
    }
    link_flags = ("-nostartfiles",)
    bare_libraries = ("-nostdlib", "-lgcc")
    hosted_libraries = ("--specs=nosys.specs", "-lm")

    def _find(self) -> list[str] | None:
        path = shutil.which("arm-none-eabi-gcc")
        return [path] if path else None


TOOLCHAINS: dict[str, Toolchain] = {"zig": _Zig(), "gcc": _Gcc()}


def available() -> dict[str, str | None]:
    """Each toolchain's version, or None if it is not installed."""
    return {name: toolchain.version() for name, toolchain in TOOLCHAINS.items()}
