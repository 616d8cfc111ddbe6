"""Measure how right the answers are, on synthetic biomass made from the drivers in `harness`."""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from harness import DRIVERS, REAL_FIELDS, fields, split_rows, unexplained

import jaxphyto
from jaxphyto import synthetic
from jaxphyto.growth import Bling, day_length, mean_light_limitation
from jaxphyto.response.sensitivity import curve_conditions

TRUTH = np.array(list(synthetic.PAPER_CONSTANTS.values()))


def biomass(constants):
    scale, k_po4, k_fe, k_light = constants
    po4, fe, light = (fields()[name] for name in DRIVERS)
    return -np.expm1(-light / k_light) * scale * np.minimum(po4 / (k_po4 + po4), fe / (k_fe + fe))


def recovered(target, light_cycle="steady") -> pd.DataFrame:
    data = fields().assign(biomass=target)
    return jaxphyto.recover(
        data, "biomass", DRIVERS[:2], DRIVERS[2], light_cycle=light_cycle
    ).constants


def without_noise(count, rng):
    worst, never, wrong = 0.0, 0, 0
    for truth in TRUTH * 5 ** rng.uniform(-1, 1, (count, 4)):
        found = recovered(biomass(truth))
        ratio = (fields().po4 / truth[1] / (fields().fe / truth[2])).values
        limits = np.array([True, np.any(ratio < 1), np.any(ratio > 1), True])
        worst = max(worst, np.nanmax(np.abs(found.estimate / truth - 1)))
        never, wrong = never + (~limits).sum(), wrong + (found.identified != limits).sum()
    print(f"No noise, {count} sets within 5x: worst error {worst:.1e}.", end=" ")
    print(f"{never} constants never limit; {wrong} are classed wrongly.")


def with_noise(count, rng):
    clean = fields().biomass

    def shared(cells):
        """The same in every month: the hardest case, since months then add no information."""
        return synthetic.smooth_field(clean.shape[1:], cells, rng)

    noises = {
        "independent": lambda: rng.normal(size=clean.shape),
        "smoothed over 3 cells, new each month": lambda: synthetic.smooth_field(
            clean.shape, 3, rng
        ),
        "smoothed over 3 cells, same each month": lambda: shared(3),
        "smoothed over 6 cells, same each month": lambda: shared(6),
    }
    for name, noise in noises.items():
        fits = [recovered(clean * (1 + 0.2 * noise())) for _ in range(count)]
        estimate, lower, upper = np.moveaxis(
            [f[["estimate", "lower", "upper"]] for f in fits], -1, 0
        )
        error = 100 * np.nanmedian(np.abs(estimate / TRUTH - 1), axis=0)
        covers = (lower <= TRUTH) & (upper >= TRUTH)
        covered = 100 * np.mean(
            covers, axis=0, where=~np.isnan(estimate)
        )  # open ones are no credit
        print(
            f"20% noise, {name}: error {error.round(2)}%, coverage {covered.round(1)}%,",
            end=" ",
        )
        print(f"not identified {np.isnan(estimate).sum(axis=0)}", flush=True)
        false = [
            recovered(biomass(TRUTH * [1, 0.01, 1, 1]) * (1 + 0.2 * noise()))
            for _ in range(count // 4)
        ]
        wrong = sum(fit.identified[1] for fit in false)
        print(f"  a nutrient that never limits is identified in {wrong} of {len(false)}")


def ensemble(seeds):
    for seed in seeds:
        x, y, x_test, y_test = split_rows(seed)
        model = jaxphyto.NeuralEnsemble(random_state=seed).fit(x, y)
        rows = curve_conditions(np.vstack([x, x_test]), [25, 50, 75], even=True).reshape(-1, 3)
        truth = synthetic.paper_law(dict(zip(DRIVERS, rows.T, strict=True)))
        squares = (
            ((100 * (model.predict(rows) - truth) / np.ptp(y)) ** 2).reshape(9, -1).mean(axis=1)
        )
        print(
            f"Ensemble, seed {seed}: 1 - R2 {unexplained(model.predict(x_test), y_test):.1e},",
            end=" ",
        )
        print(f"curves {squares.mean() ** 0.5:.2f}% of range, worst {squares.max() ** 0.5:.2f}%")


def averaging(count, rng):
    """Scenarios 1 to 3 under the default choice of light cycle."""

    def errors(table, truth):
        return (100 * (table.estimate[: len(truth)].to_numpy() / truth - 1)).round(1)

    noisy = (fields().biomass * rng.normal(1, 0.2, fields().biomass.shape) for _ in range(count))
    steady = sum(len(recovered(each, "auto")) == len(TRUTH) for each in noisy)
    print(f"Scenario 1 with 20% noise chooses steady light in {steady} of {count}")
    bling = Bling()
    truth = [bling.phosphate_half_saturation, bling.iron_half_saturation]
    for name, drivers in {
        "these drivers": fields(),
        "the synthetic ocean": synthetic.ocean(),
    }.items():
        year = synthetic.daily_year(drivers, seed=rng.integers(1000))
        found = jaxphyto.recover(synthetic.scenario2(year), "biomass", DRIVERS[:2], DRIVERS[2])
        for (cycle, chosen), table in found.light_cycles.groupby(["light_cycle", "chosen"]):
            print(f"Scenario 2 on {name}, {cycle}, chosen {chosen}: {errors(table, TRUTH)}%")
        for smoothing, target in product(("source", "paper"), ("biomass", "chlorophyll")):
            data = synthetic.scenario3(year, bling, smoothing)
            found = jaxphyto.recover(
                data, target, DRIVERS[:2], DRIVERS[2], law="bling", temperature="sst"
            )
            print(
                f"Scenario 3, {smoothing}, {target}: {errors(found.constants[1:], truth)}%",
                flush=True,
            )


def sunlight():
    """Mean light limitation from daily means, against that from real hours."""
    radiation = jaxphyto.read(REAL_FIELDS.with_name("hourly_shortwave_13W.nc")).ssr
    hourly = 0.43 / 3600 * radiation.clip(min=0).values.reshape(59, 24, -1)
    daily, lengths = (
        hourly.mean(axis=1),
        day_length(radiation.latitude.values, np.arange(59)[:, None] + 0.5),
    )
    real = np.mean(-np.expm1(-hourly / 34.3), axis=(0, 1))
    laws = {
        "Eq. 6": mean_light_limitation(daily, 34.3, lengths),
        "steady": -np.expm1(-daily / 34.3),
    }
    for name, limitation in laws.items():
        error = 100 * (np.mean(np.asarray(limitation), axis=0) / real - 1)
        print(f"{name} at {radiation.latitude.values} N: {error.round(1)}%")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print(fields().attrs["synthetic"], "Constants in the order", *synthetic.PAPER_CONSTANTS)
    generator = np.random.default_rng(args.seed)
    ensemble(range(args.seed, args.seed + 5))
    if REAL_FIELDS.exists():
        sunlight()
    averaging(args.simulations // 20, generator)
    without_noise(args.simulations, generator)
    with_noise(args.simulations, generator)
