"""Time each hot path on whatever device JAX finds. Prints a Markdown table."""

import argparse
import json
import os
import platform
import sys
from importlib import import_module
from pathlib import Path

import harness

PATHS = (
    "curve_fits",
    "ensemble_training",
    "bling_year",
    "hindcasts",
    "habitat_maps",
    "forest_grid",
    "commands",
    "tenfold",
    "archives",
)
HEADER = ("path", "first, s", "again, s", "compiling, s", "GB", "peer", "peer, s", "ratio", "again")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small sizes, single runs")
    parser.add_argument(
        "--peers", action="store_true", help="also time the peers that are installed"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every figure there too")
    parser.add_argument("--only", choices=PATHS, action="append")
    args = parser.parse_args()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # processes share the GPU
    os.environ.pop("JAX_COMPILATION_CACHE_DIR", None)  # or a first call would not compile

    record = harness.in_new_process(_machine) | {"quick": args.quick, "rows": [], "skipped": []}
    print(*(f"{key}: {value}" for key, value in record.items() if value), sep=", ", end="\n\n")
    print("|", " | ".join([*HEADER, "check"]), "|\n" + "|---" * (len(HEADER) + 1) + "|")
    for path in args.only or PATHS:
        try:
            for row in import_module(path).rows(harness.Plan(args.quick, args.peers)):
                if (figures := _figures(row)) not in record["rows"]:  # as without its two peers
                    record["rows"].append(figures)
                    print("|", " | ".join(map(_cell, _shown(figures))), "|", flush=True)
                if row.peer and row.peer_seconds is None:
                    absent = "it is not installed" + ", or too slow for --quick" * args.quick
                    reason = absent if args.peers else "--peers was not given"
                    record["skipped"].append(f"the peer {row.peer}: {reason}")
        except ModuleNotFoundError as error:
            record["skipped"].append(f"the rest of {path}: {error}")
    record["skipped"] = list(dict.fromkeys(record["skipped"]))
    print(*(f"\nSkipped {each}" for each in record["skipped"]), sep="")
    if args.json:
        args.json.write_text(json.dumps(record, indent=2) + "\n")
    sys.exit(not all(row["right"] for row in record["rows"]))


def _machine() -> dict:
    import jax

    return {
        "device": f"{jax.device_count()} x {jax.devices()[0].device_kind}",
        "cores": os.cpu_count(),
        "python": platform.python_version(),
        "jax": jax.__version__,
        "drivers": "real" if harness.has_real_fields() else "synthetic",
    }


def _figures(row: harness.Row) -> dict:
    ours, peer = row.ours, row.peer_seconds
    reached = peer is not None and peer < float("inf")
    return {
        "path": row.path,
        "first_seconds": ours.first,
        "again_seconds": ours.again,
        "compiling_seconds": ours.again and max(0.0, ours.first - ours.again),
        "peak_gb": ours.peak,
        "peer": row.peer if peer else None,
        "peer_seconds": peer if reached else None,
        "ratio_first": peer / ours.first if reached else None,
        "ratio_again": peer / ours.again if reached and ours.again else None,
        "device_peak_gb": ours.device_peak,
        "check": row.check,
        "right": bool(row.right),
    }


def _shown(figures: dict) -> list:
    return [
        *list(figures.values())[: len(HEADER)],
        "WRONG: " * (not figures["right"]) + figures["check"],
    ]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
    return str(value or "")


if __name__ == "__main__":
    main()
