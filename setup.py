"""Compile the kernels: every module that has the line `import cython`."""

import multiprocessing
import os
import platform
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

MSVC = sysconfig.get_platform().startswith("win")
X86 = platform.machine().lower() in ("x86_64", "amd64") and "arm64" not in os.getenv(
    "ARCHFLAGS", ""
)

# Unigram must round as its origins do, so no multiply-add may be fused.
FLAGS = ["/O2"] if MSVC else ["-O3", "-g0", "-ffp-contract=off", "-fno-strict-aliasing"]
# Warnings about the C that Cython writes, which we cannot change.
FLAGS += [] if MSVC else ["-Wno-sign-compare", "-Wno-unused-function"]
# `python -m fuzz` builds with sanitizers.
FLAGS += os.getenv("TOKENLOOM_CHECKED_FLAGS", "").split()

# Kernels that cimport `vectors` are built again for wider vectors. `tokenloom.kernels` picks a
# build on import, so one wheel runs on every processor.
AVX2 = ["-mavx2", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512vl", "-mavx512vbmi", "-mavx512vbmi2"]
WIDER = {"avx2": AVX2, "avx512": AVX512} if X86 and not MSVC else {}

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "auto_pickle": False,
}


class BuildKernels(build_ext):
    """Give each build of a source its own object file, so that they can run side by side."""

    def build_extensions(self) -> None:
        self.parallel = self.parallel or os.cpu_count()
        for extension in self.extensions:
            source = Path(extension.sources[0])
            if (level := extension.name.split(".")[-2]) in WIDER:
                wrapper = source.with_suffix(f".{level}.c")
                if not wrapper.exists():
                    wrapper.write_text(f'#include "{source.name}"\n')
                extension.sources, extension.depends = [str(wrapper)], [str(source)]
                Path(self.get_ext_fullpath(extension.name)).parent.mkdir(
                    parents=True, exist_ok=True
                )
        super().build_extensions()

    def copy_extensions_to_source(self) -> None:
        for extension in self.extensions:
            Path("src", *extension.name.split(".")[:-1]).mkdir(exist_ok=True)
        super().copy_extensions_to_source()


def kernels() -> list[Extension]:
    sources = {
        ".".join(path.with_suffix("").parts[1:]): (path, text)
        for path in sorted(Path("src").rglob("*.py"))
        if "\nimport cython\n" in (text := path.read_text("utf-8"))
    }
    portable = cythonize(
        [
            Extension(name, [str(path)], extra_compile_args=FLAGS)
            for name, (path, _) in sources.items()
        ],
        build_dir="build/c",
        include_path=["src"],
        compiler_directives=DIRECTIVES,
        # Workers that are not forked would run this file again.
        nthreads=os.cpu_count() if multiprocessing.get_start_method() == "fork" else 0,
        cache=os.getenv("CYTHON_CACHE_DIR") or False,
    )
    wider = [
        Extension(
            f".{level}.".join(extension.name.rsplit(".", 1)),
            extension.sources,
            extra_compile_args=FLAGS + flags,
        )
        for extension in portable
        if "cimports.tokenloom.kernels.vectors" in sources[extension.name][1]
        for level, flags in WIDER.items()
    ]
    return portable + wider


setup(ext_modules=kernels(), cmdclass={"build_ext": BuildKernels})
