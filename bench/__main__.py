"""Measures Trigon beside its peers, and prints the tables of docs/performance.md."""

import argparse
import os
import re
from pathlib import Path

from threadpoolctl import threadpool_limits

from . import costs, gpu, gpu_forests, gpu_graphs, gpu_landmarks, gpu_selection, kmeans
from .harness import Settings


def parse_arguments() -> Settings:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regex for 'table: row'")
    parser.add_argument("--target", choices=["cpu", "cuda", "cuda-sim"], default="cpu")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=3, help="the best of this many counts")
    parser.add_argument("--data", type=Path, help="a folder with more inputs, such as points/*.npz")
    parser.add_argument("--quick", action="store_true", help="tiny inputs, to try the harness")
    arguments = parser.parse_args()
    if min(arguments.threads, arguments.runs) < 1:
        parser.error("--threads and --runs take a positive number")
    if arguments.data and not arguments.data.is_dir():
        parser.error(f"there is no folder {arguments.data}")
    try:
        arguments.filter = re.compile(arguments.filter, re.IGNORECASE)
    except re.error as error:
        parser.error(f"cannot read the filter: {error}")
    if arguments.quick:
        arguments.runs = 1
    return Settings(**vars(arguments))


def main() -> None:
    settings = parse_arguments()
    # A time that includes compiling must not depend on what ran before.
    os.environ["TRIGON_CACHE"] = "off"
    if settings.quick:
        print("A quick run: these figures mean nothing.\n")
    if settings.target == "cpu":
        # A GPU machine need not have the CPU's peers.
        from . import (
            binding,
            choice,
            cpu,
            cpu_selection,
            cpu_wide,
            ecosystem,
            forests,
            graph_files,
            graphs,
            headline,
            iteration,
            low_dimensions,
            pruning,
            raising,
            scaling,
            sweep,
            waiting,
        )

        with threadpool_limits(settings.threads):
            cpu.print_machine(settings)
            headline.run(settings)
            cpu.run(settings)
            cpu_wide.run(settings)
            low_dimensions.run(settings)
            pruning.run(settings)
            cpu_selection.run(settings)
            kmeans.run(settings)
            iteration.run(settings)
            sweep.run(settings)
            binding.run(settings)
            graphs.run(settings)
            graph_files.run(settings)
            forests.run(settings)
            raising.run(settings)
            choice.run(settings)
            waiting.run(settings)
            ecosystem.run(settings)
            scaling.run(settings)
    elif settings.target == "cuda":
        gpu.run(settings)
        gpu_landmarks.run(settings)
        gpu_selection.run(settings)
        kmeans.run_on_gpu(settings)
        gpu_graphs.run(settings)
        gpu_forests.run(settings)
    else:
        gpu.count_in_simulator(settings)
        gpu_landmarks.count_in_simulator(settings)
        gpu_selection.count_in_simulator(settings)
        kmeans.count_in_simulator(settings)
        gpu_graphs.count_in_simulator(settings)
        gpu_forests.count_in_simulator(settings)
    costs.run(settings)
    if not settings.rows_run:
        raise SystemExit(f"no benchmark matches '{settings.filter.pattern}'")


if __name__ == "__main__":
    main()
