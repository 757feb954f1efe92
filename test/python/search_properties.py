"""Each kind of search, and arguments for it that put pairs on its threshold."""

import numpy as np
from search_model import assert_same_bits, cloud, distances
from search_variants import variants

# Each kind of search gives its arguments, from a generator, the rows, and `plain`.


def selection(rng, a, b, plain):
    return a, b, int(rng.choice([1, 2, 3, 10, len(b)], p=[0.3, 0.25, 0.2, 0.2, 0.05]))


def masked(rng, a, b, plain):
    return a, rng.integers(4, size=len(a)), b, rng.integers(3, size=len(b)), 3


def with_bias(rng, a, b, plain):
    """A large bias rounds many products to one score."""
    return a, b, np.float32(rng.normal(size=len(b)) + rng.choice([0, 1e7])), 3


def on_the_globe(rng, a, b, plain):
    scale, centre = np.float32(rng.choice([1, 1e-2, 1e-5])), np.float32([0.7, rng.choice([0, 3.1])])
    return selection(rng, *(rows[:, [0, -1]] * scale + centre for rows in (a, b)), plain)


def draw_weights(rng, d):
    weights = rng.uniform(0.5, 2, d) * rng.choice([1, 1, 1e-9, 1e9])
    if rng.random() < 0.4:
        weights[rng.integers(d)] = rng.choice([0, 0, -1, -1, np.inf, np.nan, 1e-40])
    return np.float32(weights)


def weighted(rng, a, b, plain):
    return a, b, draw_weights(rng, a.shape[1]), 3


def find_boundary(rng, offsets, _, values):
    """One of each row's lowest values."""
    rows = np.split(values, offsets[1:-1])
    return np.float32([np.sort(row)[: rng.integers(1, 7)][-1] if len(row) else 1 for row in rows])


def radius(rng, a, b, plain):
    return a, b, find_boundary(rng, *plain(a[-1:], b, np.inf))[0]


def weighted_radii(rng, a, b, plain):
    weights = draw_weights(rng, a.shape[1])
    return a, b, weights, find_boundary(rng, *plain(a, b, weights, np.full_like(a[:, 0], np.inf)))


def least_angles(rng, a, b, plain):
    return a, b, -find_boundary(rng, *plain(a, b, np.full_like(a[:, 0], -np.inf)))


def draws(rng, a, b, plain):
    """Half of them are within an ulp or two of their probability."""
    bias = np.float32(rng.normal(size=len(b)) * rng.choice([0, 1, 15]))
    chances = np.float32(1 / (1 + np.exp(-np.float64(distances(a, b, "dot") + bias))))
    chances = np.nextafter(chances, np.float32(rng.choice([-1, 2], chances.shape)))
    return a, b, bias, np.where(rng.random(chances.shape) < 0.5, chances, rng.random(len(b), "f"))


SEARCHES = {
    "knn": selection,
    "knn_cosine": selection,
    "retrieve": selection,
    "farthest": selection,
    "knn_l1": selection,
    "most_akin": selection,
    "longest_trips": selection,
    "on_the_globe": on_the_globe,
    "knn_filtered": masked,
    "least_loss": with_bias,
    "knn_weighted": weighted,
    "radius_search": radius,
    "within_cubic": weighted_radii,
    "beyond_angle": least_angles,
    "rbm_hidden": draws,
}


def check_variants(name, target, inputs, seed=0):
    functions = variants(name, target, **({"threads": 1} if target == "cpu" else {}))
    plain = functions.pop("plain")
    for number, (kind, *shape) in enumerate(inputs):
        rng = np.random.default_rng([seed, number])
        with np.errstate(all="ignore"):
            arguments = SEARCHES[name](rng, *cloud(kind, *shape, seed=rng), plain)
        expected = plain(*arguments)
        for variant, function in functions.items():
            assert_same_bits(function(*arguments), expected, f"{variant}, {kind}, {shape}")
