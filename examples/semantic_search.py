"""Finds the texts that mean most nearly what a question does, among those with a given tag.

    python -m examples.semantic_search texts.tsv "how do I get my money back" --tag billing

Each line of the file is a tag, a tab and a text. The filter is part of the search, so the answer
is the best of that tag, however rare it is.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import trigon
from trigon.language import Array, cosine, d, distance, f32, i64, m, n, smallest

from .embedding import embed


@trigon.jit
def search(
    questions: f32[m, d], wanted: int, texts: f32[n, d], tags: i64[n], k: int
) -> tuple[Array, Array]:
    return smallest(distance(questions, texts, cosine), k, where=tags[None, :] == wanted)


def embed_by_words(sentences: list[str]) -> NDArray[np.float32]:
    """Latent semantic analysis, which needs no model."""
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    counts = TfidfVectorizer().fit_transform(sentences)
    topics = TruncatedSVD(min(256, *counts.shape), random_state=0)
    return np.asarray(topics.fit_transform(counts), np.float32)


def main(command: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("question")
    parser.add_argument("--tag", required=True)
    parser.add_argument("-k", type=int, default=5)
    parser.add_argument("--words", action="store_true", help="compare words, and load no model")
    arguments = parser.parse_args(command)

    lines = arguments.file.read_text(encoding="utf-8-sig").splitlines()
    rows = [line.partition("\t") for line in lines if line.strip()]
    texts = [text for _, _, text in rows]
    names, tags = np.unique([tag for tag, _, _ in rows], return_inverse=True)
    if arguments.tag not in names:
        parser.error(f"no line has that tag; there are: {', '.join(names)}")
    vectors = (embed_by_words if arguments.words else embed)([*texts, arguments.question])

    index = search.bind(texts=vectors[:-1], tags=tags)
    wanted = int(np.searchsorted(names, arguments.tag))
    distances, found = index(vectors[-1:], wanted, min(arguments.k, len(texts)))
    for length, number in zip(distances[0], found[0], strict=True):
        if number >= 0:
            print(f"{1 - length:.2f}  {texts[number]}")


if __name__ == "__main__":
    main()
