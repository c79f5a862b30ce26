"""Trains the driver and its controls under one budget, and drives unseen streets with each.

    python tools/connectome_controls.py ../shared/data/connectome runs/

Runs that are already in the folder are resumed or reused.
"""

import argparse
from collections import Counter
from pathlib import Path

from darter.brains.connectome.driving import drive
from darter.brains.connectome.loading import find_tables, load_graph
from darter.brains.connectome.recipe import POLICIES, Recipe
from darter.brains.connectome.runs import checkpoint_path, open_model, train_into


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--world", default="traffic")
    parser.add_argument("--policies", nargs="+", default=POLICIES)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--streets", type=int, default=200)
    options = parser.parse_args()
    graph = load_graph(*find_tables(options.graph))
    for policy in options.policies:
        for seed in options.seeds:
            recipe = Recipe(policy, options.world, seed)
            out = options.folder / f"{options.world}-{policy}-{seed}"
            history = train_into(out, recipe, graph, resume=True).history
            cpu_s = sum(each["cpu_s"] for each in history)
            print(f"{out.name}: loss {history[-1]['loss']:.3f}, {cpu_s:.0f} s of CPU")
            models = {"float": checkpoint_path(out, recipe)}
            if policy == "connectome":
                models["integer"] = out
            for arithmetic, path in models.items():
                outcomes = drive(open_model(path).start, options.world, options.streets).outcomes
                first = outcomes[:20].count("completed")
                print(f"  {arithmetic}: {first} of the first 20;", Counter(outcomes), flush=True)


if __name__ == "__main__":
    main()
