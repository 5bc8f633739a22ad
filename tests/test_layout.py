"""A package imports only from those before it, and a command starts without heavy libraries."""

import ast
import subprocess
import sys
from pathlib import Path

import gaitdyn

LAYERS = [
    "_core",
    "errors",
    "base",
    "nn",
    "synthetic",
    "silhouettes",
    "cameras",
    "walk",
    "accounts",
    "recognizer",
    "sources",
    "segmenters",
    "capture",
    "shape",
    "dynamics",
    "ehi",
    "crossview",
    "matching",
    "gallery",
    "site",
    "evaluation",
    "pictures",
    "plots",
    "review",
    "__version__",
    "cli",
]


def test_data_flows_one_way():
    root = Path(gaitdyn.__file__).parent
    upwards = []
    for path in root.rglob("*.py"):
        layer = path.relative_to(root).parts[0].removesuffix(".py")
        for node in [] if layer.startswith("__") else ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("gaitdyn"):
                used = f"{node.module}.{node.names[0].name}".split(".")[1]
                if LAYERS.index(used) > LAYERS.index(layer):
                    upwards.append((path.name, used))
    assert upwards == []


def test_the_command_imports_no_plotting_or_training_library():
    code = "import sys, gaitdyn.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "gaitdyn.gallery" in loaded
    assert not {"matplotlib", "sklearn", "scipy", "joblib", "ai_edge_litert", "jinja2"} & set(
        loaded
    )
