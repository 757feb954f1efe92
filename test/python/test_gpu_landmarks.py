"""Sweet KNN: each place for the k best, each way to share out queries, and what its parts save."""

import numpy as np
import reference
from search_model import assert_same_bits, cloud, distances
from search_variants import program

from bench.presorted import compile_without, make_arguments

REFINEMENTS = ("angular", "product", "remapping", "layout", "teams", "partial_filter", "placement")


def clusters(n, d, count):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(count, d))
    return np.float32(centres[rng.integers(count, size=n)] + rng.normal(0, 0.03, (n, d)))


def search(target, queries, points, k, landmarks, without=()):
    """Checks the result, and gives the report."""
    knn = compile_without(target, *without)
    expected = reference.select(False, distances(queries, points, "l2"), k)
    label = f"{queries.shape} by {len(points)}, k={k}, without {without}"
    with np.errstate(invalid="ignore"):
        arguments = make_arguments(queries, points, k, landmarks)
    assert_same_bits(knn(*arguments), expected, label)
    return knn.last_report


def test_every_place_for_the_k_best(gpu):
    # A chain up to 4, shared memory up to 32, and a pile beyond 8 d. Many landmarks repeat.
    for kind, d, ks in [("lattice", 3, [0, 1, 4, 5, 32, 33, 200]), ("collinear", 5, [33, 41])]:
        for k in ks:
            search(gpu, *cloud(kind, 37, 200, d), k, landmarks=40)
    # One group has no order of merit, so the piles fill up again and again.
    search(gpu, *cloud("gaussian", 40, 600, 2), 34, landmarks=1)


def test_teams_of_every_size(gpu):
    # The fewest queries also cut the groups into parts.
    for m, k in [(1, 3), (2, 40), (5, 12), (19, 3), (67, 12)]:
        search(gpu, *cloud("gaussian", m, 400, 2), k, landmarks=70 if m < 10 else 3)


def test_the_product_on_hard_data(gpu):
    # With fewer queries, teams would leave each lane too few pairs for a product.
    for kind in ["lattice", "collinear", "offset 1e7", "squares overflow", "NaN and infinity"]:
        search(gpu, *cloud(kind, 256, 90, 19), 2, landmarks=1)


def test_the_refinements_save_work():
    def compare(m, n, d, k):
        points = clusters(n, d, 4)
        return [search("cuda-sim", points[:m], points, k, 4, each) for each in [(), REFINEMENTS]]

    def get_active_share(report):
        return report["active_lanes"] / (report["active_lanes"] + report["idle_lanes"])

    full, bare = compare(256, 400, 17, 2)
    assert full["pairs_scored"] < 0.6 * bare["pairs_scored"]
    assert full["global_sectors"] < 0.5 * bare["global_sectors"]
    assert get_active_share(full) > 1.5 * get_active_share(bare)
    assert full["shared_bank_conflicts"] < 0.02 * full["shared_requests"]
    full, bare = compare(2, 1000, 3, 12)
    assert full["longest_warp_requests"] < 0.25 * bare["longest_warp_requests"]


def test_most_pairs_are_never_visited(gpu):
    points = clusters(1000, 3, 30)
    report = search(gpu, points[:300], points, 10, landmarks=95)
    assert report["pairs_scored"] < report["pairs_visited"] < 0.07 * report["pairs"]


def test_long_rows_come_by_rising_index(gpu):
    # Rows of up to 128 entries are ranked, and longer ones pass through a network.
    queries, points = cloud("gaussian", 12, 300, 2)
    expected = reference.within(distances(queries, points, "l2"), np.float32(1.5))
    assert min(np.diff(expected[0])) < 128 < max(np.diff(expected[0]))
    search = program(gpu, "landmarks").radius_search
    assert_same_bits(search(queries, points, 1.5), expected, "within")
