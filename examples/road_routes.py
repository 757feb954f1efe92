"""Prints the shortest routes from one junction of a road map to some others.

    python -m examples.road_routes roads.gr.xz 1 2000 40000

The map is any graph file, such as those of the 9th DIMACS challenge. Junctions go by its ids.
"""

import argparse

import numpy as np

import trigon


def main(command: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map")
    parser.add_argument("start", type=int)
    parser.add_argument("goals", type=int, nargs="+")
    arguments = parser.parse_args(command)

    roads = trigon.Graph.load(arguments.map)
    named = [arguments.start, *arguments.goals]
    if unknown := np.setdiff1d(named, roads.ids).tolist():
        parser.error(f"the map has no junction {unknown[0]}")
    start, *goals = np.searchsorted(roads.ids, named).tolist()
    lengths, previous = trigon.routes(roads, start)
    for goal in goals:
        if np.isinf(lengths[goal]):
            print(f"{roads.ids[goal]}: no route")
            continue
        route = [goal]
        while route[-1] != start:
            route.append(previous[route[-1]])
        junctions = " ".join(map(str, roads.ids[route[::-1]]))
        print(f"{roads.ids[goal]}: length {lengths[goal]:g}, by {junctions}")


if __name__ == "__main__":
    main()
