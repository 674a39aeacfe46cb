"""A model's MLIR without its weights, so that a GPU host needs no torch-mlir.

In such a skeleton, the hex string of each weight gives way to its name in the state dict.
"""

import re
import tempfile
from pathlib import Path

import torch
from torch import Tensor, nn

# A resource starts with its alignment, in 8 digits.
BLOB = re.compile(r'(?P<head> +[\w.]+: "0x[0-9A-F]{8})(?P<rest>.*)"(?P<comma>,?)\n')
# Enough of a random tensor to tell it from the others.
PREFIX_BYTES = 512


def get_bytes(tensor: Tensor) -> memoryview:
    return memoryview(tensor.flatten().view(torch.uint8).numpy())


def write_skeleton(module: nn.Module, inputs: list[Tensor], path: Path) -> None:
    from torch_mlir import fx

    names = {
        get_bytes(tensor)[:PREFIX_BYTES].hex().upper(): name
        for name, tensor in module.state_dict().items()
    }
    exported = fx.export_and_import(module, *inputs, output_type="linalg-on-tensors")
    with tempfile.TemporaryFile("w+") as whole, path.open("w") as skeleton:
        exported.operation.print(file=whole)
        whole.seek(0)
        for line in whole:
            if blob := BLOB.fullmatch(line):
                name = names[blob["rest"][: 2 * PREFIX_BYTES]]
                line = f'{blob["head"]}{name}"{blob["comma"]}\n'
            skeleton.write(line)


def write_whole(module: nn.Module, skeleton: Path, path: Path) -> None:
    """Gives the text that torch-mlir prints for `module`."""
    tensors = module.state_dict()
    with skeleton.open() as lines, path.open("w") as whole:
        for line in lines:
            if blob := BLOB.fullmatch(line):
                digits = get_bytes(tensors[blob["rest"]]).hex()
                line = f'{blob["head"]}{digits}"{blob["comma"]}\n'
            whole.write(line)
