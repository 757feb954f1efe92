"""Sentences as vectors, by all-MiniLM-L6-v2. It needs PyTorch and Transformers."""

import numpy as np
from numpy.typing import NDArray

_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH = 256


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
