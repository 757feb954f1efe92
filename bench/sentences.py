"""Sentence embeddings of real English: the examples in WordNet's definitions."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_WORDNET = Path("/usr/share/wordnet")
_CACHE = Path(__file__).parents[1] / ".cache"
_BATCH = 256


def read_sentences() -> list[str]:
    parts = ("noun", "verb", "adj", "adv")
    text = "".join((_WORDNET / f"data.{part}").read_text() for part in parts)
    return sorted(set(re.findall(r'; "([^"\n]+)"', text)))


def embed(sentences: list[str]) -> NDArray[np.float32]:
    """The mean of each sentence's token vectors, before the model scales it to length 1."""
    import torch
    from transformers import AutoModel, AutoTokenizer, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    model = AutoModel.from_pretrained(_MODEL)
    tokens = AutoTokenizer.from_pretrained(_MODEL)(sentences)["input_ids"]
    lengths = np.array([len(ids) for ids in tokens])
    vectors = np.empty((len(sentences), model.config.hidden_size), np.float32)
    # Sentences of one length need no padding.
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        for batch in np.split(rows, range(_BATCH, len(rows), _BATCH)):
            with torch.no_grad():
                states = model(torch.tensor([tokens[row] for row in batch])).last_hidden_state
            vectors[batch] = states.mean(dim=1).numpy()
    return vectors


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
