"""Sentence embeddings of real English: the examples in WordNet's definitions."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from examples.embedding import embed

_WORDNET = Path("/usr/share/wordnet")
_CACHE = Path(__file__).parents[1] / ".cache"


def read_sentences() -> list[str]:
    parts = ("noun", "verb", "adj", "adv")
    text = "".join((_WORDNET / f"data.{part}").read_text() for part in parts)
    return sorted(set(re.findall(r'; "([^"\n]+)"', text)))


def load_embeddings(count: int) -> NDArray[np.float32]:
    """Those of `count` sentences, in random order. They take minutes, and so are kept."""
    path = _CACHE / f"wordnet-minilm-{count}.npy"
    if not path.exists():
        sentences = read_sentences()
        chosen = np.random.default_rng(0).permutation(len(sentences))[:count]
        _CACHE.mkdir(exist_ok=True)
        np.save(path, embed([sentences[number] for number in chosen]))
    vectors: NDArray[np.float32] = np.load(path)
    return vectors
