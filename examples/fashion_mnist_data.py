"""Fashion-MNIST, from Debian's package dataset-fashion-mnist. A part is "train" or "t10k"."""

import gzip
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FOLDER = Path("/usr/share/datasets/fashion-mnist")


def _read_idx(name: str) -> NDArray[np.uint8]:
    data = gzip.decompress((FOLDER / name).read_bytes())
    shape = np.frombuffer(data, ">u4", count=data[3], offset=4)
    return np.frombuffer(data, np.uint8, offset=4 + shape.nbytes).reshape(shape[0], -1)


def load_images(part: str) -> NDArray[np.float32]:
    return _read_idx(f"{part}-images-idx3-ubyte.gz").astype(np.float32)


def load_labels(part: str) -> NDArray[np.uint8]:
    return _read_idx(f"{part}-labels-idx1-ubyte.gz")[:, 0]
