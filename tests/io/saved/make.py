"""Write a small model of each kind, with synthetic inputs and what it predicts from them.

Run this once for each new model format. The folders of earlier formats are never changed.
"""

from pathlib import Path

import jaxphyto
from jaxphyto import synthetic
from jaxphyto.io.models import FORMAT_VERSION

ocean = synthetic.ocean().to_dataframe().dropna().sample(300, random_state=0).reset_index()
ocean = ocean[["month", "lat", "po4", "fe", "irr_mix", "biomass"]]
ocean.attrs = {}
tow, sites = synthetic.transect(4)[::4], synthetic.seagrass(60)
ensemble = jaxphyto.NeuralEnsemble(2, 4, random_state=0)
cases = {
    "growth": (
        jaxphyto.recover(ocean, "biomass", ["po4", "fe"], "irr_mix", light_cycle="steady").model,
        ocean[:20],
    ),
    "ensemble": (ensemble.fit(ocean[["po4", "fe"]], ocean.biomass), ocean[:20]),
    "forecaster": (
        jaxphyto.Forecaster().fit(synthetic.reservoir(end="2018-12-31"), "chla_ugL"),
        None,
    ),
    "habitats": (
        jaxphyto.HabitatModel(3, starts=2, resolution=(0.2, 2)).fit(
            tow, ["temperature", "chlorophyll", "salinity"], "depth_m"
        ),
        tow[["depth_m", "latitude", "longitude", "temperature", "chlorophyll", "salinity"]],
    ),
    "cascade": (
        jaxphyto.CascadeForest(20, 1, 5).fit(
            sites, ["density", "production"], ["depth", "profile"]
        ),
        sites[["depth", "profile"]][:20],
    ),
}
for kind, (model, rows) in cases.items():
    folder = Path(__file__).parent / f"format{FORMAT_VERSION}" / kind
    jaxphyto.save(model, folder / "model")
    if rows is None:
        expected = model.forecast().summary[["horizon_days", "median", "lower", "upper"]]
    else:
        rows.to_csv(folder / "input.csv", index=False, float_format="%.8g")
        expected = jaxphyto.predict(model, jaxphyto.read(folder / "input.csv")).to_dataframe()
    expected.to_csv(folder / "expected.csv", index=False, float_format="%.8g")
