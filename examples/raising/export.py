"""Writes what JAX and torch-mlir export: `python -m examples.raising.export FOLDER`.

It needs the dependency group `exports`. The tests' copies are in test/raising/Inputs.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch_mlir import fx

from . import jax_programs

Function = Callable[[Any, Any], Any]
SHAPES = (40, 8), (30, 8)

TORCH: dict[str, Function] = {
    "knn": lambda q, p: torch.topk(((q[:, None] - p[None]) ** 2).sum(2), 5, largest=False),
    "cdist": lambda q, p: torch.cdist(q, p).argmin(1),
    "norm": lambda q, p: tuple(torch.linalg.vector_norm(q[:, None] - p[None], dim=2).min(1)),
    "products": lambda q, p: torch.topk(q @ p.T, 5),
    "kth": lambda q, p: torch.kthvalue(q @ p.T, 3)[0],
    "sort": lambda q, p: torch.sort(q, descending=True),
}


def export_torch(function: Function) -> str:
    model = type("Model", (torch.nn.Module,), {"forward": lambda _, q, p: function(q, p)})()
    module = fx.export_and_import(model, *map(torch.zeros, SHAPES), output_type="linalg-on-tensors")
    return str(module.operation.get_asm(print_generic_op_form=True))


def main(folder: Path) -> None:
    for name, function in TORCH.items():
        (folder / f"torch-{name}.mlir").write_text(export_torch(function))
    arguments = [np.zeros(shape, np.float32) for shape in SHAPES]
    for function in (jax_programs.knn, jax_programs.knn_sorted, jax_programs.kmeans):
        (folder / f"jax-{function.__name__}.mlir").write_text(
            jax_programs.export(function, *arguments)
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
