"""How often `eval` contradicts a true graph, and how often one that lacks an edge. See docs/evaluating.md."""

import argparse

import numpy as np
import pandas as pd

import fairspec

# How many causes x and y share, and how each follows from them and its own noise.
SHAPES = {
    "linear, five causes": (5, lambda z, noise: z.sum(axis=0) + noise),
    "curved": (2, lambda z, noise: np.sin(2 * z[0]) + z[1] ** 2 + noise / 2),
    "uneven noise": (2, lambda z, noise: z.sum(axis=0) + noise * np.exp(z[0] / 2)),
    "yes or no": (2, lambda z, noise: z[0] ** 2 + z[1] + 2 * noise > 2),
    "survey weights": (2, lambda z, noise: z.sum(axis=0) + noise),
    "product of two causes": (2, lambda z, noise: z.prod(axis=0) + noise),
    "product of three causes": (3, lambda z, noise: z.prod(axis=0) + noise),
    "sign of a product of four": (4, lambda z, noise: np.sign(z.prod(axis=0)) + noise),
}


def is_contradicted(shape: str, rows: int, edge: float, seed: int) -> bool:
    """`edge` is the correlation between the noises of x and y, which the graph says is 0."""
    random, (count, effect) = np.random.default_rng(seed), SHAPES[shape]
    a, z = random.integers(3, size=rows), random.normal(size=(count, rows))
    z[0] += a / 2 - 0.5
    first, second = random.normal(size=(2, rows))
    x, y = effect(z, first), effect(z, edge * first + (1 - edge**2) ** 0.5 * second)
    causes = {f"z{place}": values for place, values in enumerate(z)}
    frame = pd.DataFrame({"a": a, "x": x, "y": y, "w": 500 * random.lognormal(0, 0.7, rows), **causes})
    weight = "weight w sampling" if shape == "survey weights" else ""
    spec = fairspec.parse(f"protected a\n{weight}\ncausal {{\n a -> z0\n {', '.join(causes)} -> x, y\n}}")
    return any(each.rule == "graph-contradicted" for each in fairspec.evaluate(spec, frame).diagnostics)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--rows", type=int, default=1000)
    options = parser.parse_args()
    for shape in SHAPES:
        false, true = (
            np.mean([is_contradicted(shape, options.rows, edge, seed) for seed in range(options.runs)])
            for edge in (0, 0.2)
        )
        print(f"| {shape} | {false:.0%} | {true:.0%} |", flush=True)
