"""Holds gaitdyn and its rivals to one instruction set, or lets all of them use the CPU's best."""

import argparse
import os
import sys

from numpy._core._multiarray_umath import __cpu_dispatch__

_AVX2 = {
    "GAITDYN_KERNEL": "avx2",
    "NPY_DISABLE_CPU_FEATURES": " ".join(f for f in __cpu_dispatch__ if "512" in f or "V4" in f),
    "NUMBA_CPU_FEATURES": "",
    "NUMBA_CPU_NAME": "haswell",
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
    "OPENCV_IPP": "avx2",
}


def parsed(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, str]:
    """The arguments, and the end of a table's name. It restarts, as libraries choose on loading."""
    parser.add_argument("--avx2", action="store_true", help="hold every library to AVX2")
    args = parser.parse_args()
    others = {k: v for k, v in os.environ.items() if k not in (*_AVX2, "OPENBLAS_L2_SIZE")}
    if (wanted := others | (_AVX2 if args.avx2 else {})) != os.environ:
        os.execve(sys.executable, [sys.executable, *sys.argv], wanted)
    return args, ", AVX2" if args.avx2 else ", best"
