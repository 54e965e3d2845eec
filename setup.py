"""Compile the kernels: every module that has the line `import cython`."""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# The platform that is built for, which need not be this machine's.
PLATFORM = sysconfig.get_platform()
if not PLATFORM.endswith(("x86_64", "amd64", "aarch64", "arm64", "universal2")):
    sys.exit(f"tokenloom needs a 64-bit x86 or Arm processor, and this Python is for {PLATFORM}")
MSVC = PLATFORM.startswith("win")

# Unigram must round as its origins do, so no multiply-add may be fused (for MSVC, see cpu.pxd).
FLAGS = ["/O2"] if MSVC else ["-O3", "-g0", "-ffp-contract=off", "-fno-strict-aliasing"]
# Warnings about the C that Cython writes, which we cannot change.
FLAGS += [] if MSVC else ["-Wno-sign-compare", "-Wno-unused-function"]
# `python -m fuzz` builds with sanitizers.
FLAGS += os.getenv("TOKENLOOM_CHECKED_FLAGS", "").split()

# Kernels that use `vectors` are built again for wider ones. `tokenloom.kernels` picks a
# build on import, so one wheel runs on every processor.
AVX2 = ["-mavx2", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512vl", "-mavx512vbmi", "-mavx512vbmi2"]
WIDER = {"avx2": AVX2, "avx512": AVX512} if PLATFORM.endswith("x86_64") else {}
USE_VECTORS = ["vectors", "models.pairs"]  # the latter's inline functions do

# Cython's support code, which each kernel would otherwise hold a copy of.
RUNTIME = "tokenloom.kernels._runtime"

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "auto_pickle": False,
    "freethreading_compatible": True,
}


def kernels() -> list[Extension]:
    extensions = [Extension(RUNTIME, [], extra_compile_args=FLAGS)]
    for path in sorted(Path("src").rglob("*.py")):
        if "\nimport cython\n" in (text := path.read_text("utf-8")):
            package, sources = ".".join(path.parts[1:-1]), [path.as_posix()]
            builds = {f"{package}.{path.stem}": FLAGS}
            if any(f"cimports.tokenloom.kernels.{name} " in text for name in USE_VECTORS):
                builds |= {
                    f"{package}.{level}.{path.stem}": FLAGS + WIDER[level] for level in WIDER
                }
            extensions += [
                Extension(name, sources, extra_compile_args=flags) for name, flags in builds.items()
            ]
    return extensions


def level_of(extension: Extension) -> str | None:
    return level if (level := extension.name.split(".")[-2]) in WIDER else None


class BuildKernels(build_ext):
    """Runs Cython only when something is compiled, so that an sdist or metadata is quick."""

    def build_extensions(self) -> None:
        self.parallel = self.parallel or os.cpu_count()
        translated = cythonize(
            [extension for extension in self.extensions if not level_of(extension)],
            build_dir="build/c",
            include_path=["src"],
            compiler_directives=DIRECTIVES,
            shared_utility_qualified_name=RUNTIME,
            shared_utility_features_disabled=["AutoPickle", "MemoryView"],
            nthreads=min(self.parallel, 32),  # Windows refuses a pool of over 61 processes
            cache=os.getenv("CYTHON_CACHE_DIR") or False,
        )
        c_files = {extension.name: Path(extension.sources[0]) for extension in translated}
        for extension in self.extensions:
            level = level_of(extension)
            c_file = source = c_files[extension.name.replace(f".{level}.", ".")]
            if level:
                # A file of its own gives each width its own object file.
                source = c_file.with_suffix(f".{level}.c")
                if not source.exists():
                    source.write_text(f'#include "{c_file.name}"\n')
            extension.sources, extension.depends = [str(source)], [str(c_file)]
            Path(self.get_ext_fullpath(extension.name)).parent.mkdir(parents=True, exist_ok=True)
        super().build_extensions()

    def copy_extensions_to_source(self) -> None:
        for extension in self.extensions:
            Path("src", *extension.name.split(".")[:-1]).mkdir(exist_ok=True)
        super().copy_extensions_to_source()


# Cython's workers import this file again, where processes are not forked.
if __name__ == "__main__":
    setup(ext_modules=kernels(), cmdclass={"build_ext": BuildKernels})
