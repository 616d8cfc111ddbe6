"""The cascade's accuracy: beside R's randomForest, on pure noise, and its intervals' coverage."""

import numpy as np
import pandas as pd
from harness import DATA
from peers import r_forests

from jaxphyto import CascadeForest, synthetic

HAKAI = DATA / "seagrass/hakai_quadrats.csv"
NUMERIC = ["depth_m", "transect_dist_m", "latitude", "longitude"]
STAGES = ["density", "production"]


def beside_r(quadrats: pd.DataFrame) -> None:
    rows = quadrats.dropna(subset=[*NUMERIC, "shoot_density"]).reset_index(drop=True)
    for group in ("index", "transect"):
        model = CascadeForest(mtry=2, nodesize=5).fit(
            rows.reset_index(), "shoot_density", NUMERIC, group=group
        )
        test = 1 * np.isin(rows.index + 1, model.held_out_.row)
        table = pd.DataFrame({"test": test, "y": rows.shoot_density}).join(rows[NUMERIC])
        theirs = r_forests.one_forest(table, 2, 5)
        print(f"by {group}: R2 {model.metrics_.r2[0]:.3f}, and in R {theirs.r2[0]:.3f}")
    print(
        model.importance_.merge(
            theirs.drop(columns="r2"), on="predictor", suffixes=("", "_in_r")
        ).to_string()
    )


def by_unit(quadrats: pd.DataFrame) -> None:
    for group in ("index", "transect", "meadow"):
        fits = (
            CascadeForest(200, random_state=seed).fit(
                quadrats.reset_index(), "shoot_density", [*NUMERIC, "substrate"], group=group
            )
            for seed in range(5)
        )
        print(f"held out by {group}:", np.round([each.metrics_.r2[0] for each in fits], 2))


def site_noise(surveys: int = 20) -> None:
    found = []
    for seed in range(surveys):
        sites = synthetic.seagrass(100, seed).assign(
            noise=np.random.default_rng([seed, 1]).normal(size=100)
        )
        rows = sites.loc[sites.index.repeat(5)]
        found.append(
            CascadeForest(200, random_state=seed)
            .fit(rows, "noise", sites.columns[:18])
            .metrics_.r2[0]
        )
    print(f"noise at 100 sites of 5 rows: R2 {np.mean(found):.3f}, at most {np.max(found):.3f}")


def coverage(surveys: int = 20) -> None:
    inside = []
    for seed in range(100, 100 + surveys):
        survey, new = synthetic.seagrass(seed=seed), synthetic.seagrass(1000, seed + 1000)
        found = (
            CascadeForest(200, random_state=seed)
            .fit(survey, STAGES, survey.columns[:18])
            .predict(new)
        )
        inside.append(
            [new[s].between(found[f"{s}_lower"], found[f"{s}_upper"]).mean() for s in STAGES]
        )
    print("coverage:", np.mean(inside, axis=0).round(3), "sd", np.std(inside, axis=0).round(3))


if __name__ == "__main__":
    if HAKAI.exists() and r_forests.installed("randomForest"):
        beside_r(pd.read_csv(HAKAI))
    if HAKAI.exists():
        by_unit(pd.read_csv(HAKAI))
    site_noise()
    coverage()
