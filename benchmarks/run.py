"""Time each hot path beside its peers, on whatever device JAX finds. Prints a Markdown table."""

import argparse
import os
from importlib import import_module

import harness

PATHS = (
    "curve_fits",
    "ensemble_training",
    "bling_year",
    "hindcasts",
    "habitat_maps",
    "forest_grid",
)
HEADER = (
    "path",
    "first call, s",
    "compiling (first less again)",
    "again, s",
    "peer",
    "peer, s",
    "ratio",
    "ratio again",
    "check",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PATHS, action="append")
    parser.add_argument("--quick", action="store_true", help="small sizes, single runs")
    args = parser.parse_args()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # processes share the GPU
    import jax

    drivers = "real" if harness.REAL_FIELDS.exists() else "synthetic"
    device = jax.devices()[0].device_kind
    print(f"JAX {jax.__version__} on {device}, {os.cpu_count()} cores, {drivers} drivers\n")
    print("|", " | ".join(HEADER), "|\n" + "|---" * len(HEADER) + "|")
    for path in args.only or PATHS:
        for row in import_module(path).rows(args.quick):
            first, again, _ = row.ours
            cells = [row.path, f"{first:.2f}", f"{first - again:.2f}", f"{again:.2f}", row.peer]
            if (peer := row.peer_seconds) is None:
                cells += ["" if row.peer == "none" else "skipped: not installed", "", ""]
            elif peer == float("inf"):
                cells += ["did not reach the goal", "", ""]
            else:
                cells += [f"{peer:.2f}", f"{peer / first:.1f}", f"{peer / again:.1f}"]
            print("|", " | ".join([*cells, row.check]), "|", flush=True)


if __name__ == "__main__":
    main()
