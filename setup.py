"""Builds the C core; everything else is in pyproject.toml."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# Python's own -fwrapv, and care for floating-point traps, keep loops from being vectorized.
GCC_OPTIONS = ["-O3", "-std=gnu11", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]


class BuildCore(build_ext):
    def build_extensions(self) -> None:
        # No instruction set is named here: each kernel file asks for its own.
        msvc = self.compiler.compiler_type == "msvc"
        for extension in self.extensions:
            extension.extra_compile_args = ["/O2", "/std:c11"] if msvc else GCC_OPTIONS
        super().build_extensions()


def core_files(pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path("csrc").glob(pattern))


# The maths library is Python's own. Linking it here would tie the wheel to this machine's glibc.
core = Extension(
    "gaitdyn._core",
    sources=["gaitdyn/_core.pyx", *core_files("*.c")],
    depends=core_files("*.h"),
    include_dirs=["csrc"],
    # The stable ABI: one wheel serves Python 3.11 and every later one.
    define_macros=[("Py_LIMITED_API", "0x030B0000")],
    py_limited_api=True,
)
setup(
    ext_modules=cythonize([core], language_level=3, include_path=["csrc/bindings"]),
    cmdclass={"build_ext": BuildCore},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
