"""The README's figure: three of the tasks, on synthetic data."""

import numpy as np
from matplotlib.colors import ListedColormap

import jaxphyto
from jaxphyto import synthetic
from jaxphyto.report import style

figure, (curves, fan, section) = style.panels(3, 3, (3.6, 2.4))
rng, nitrate = np.random.default_rng(0), np.tile(np.geomspace(0.25, 48, 9), 2)
for half_saturation, colour in zip((2, 10), style.PALETTE, strict=False):
    rates = 1.5 * nitrate / (half_saturation + nitrate) + rng.normal(0, 0.05, len(nitrate))
    fit, smooth = jaxphyto.recover({"n": nitrate, "mu": rates}, "mu", "n"), np.linspace(0, 48, 200)
    k = fit.constants.iloc[1]
    label = f"K = {k.estimate:.1f} ({k.lower:.1f} to {k.upper:.1f})"
    curves.plot(
        smooth, jaxphyto.predict(fit.model, {"n": smooth}).mu_predicted, c=colour, label=label
    )
    curves.plot(nitrate, rates, ".", color=colour)
curves.set(xlabel="nitrate (µM)", ylabel="growth rate (1/day)", title="recover")
curves.legend(frameon=False, fontsize=8)

lake = synthetic.reservoir()
ahead = jaxphyto.Forecaster().fit(lake, "chla_ugL").forecast().summary
fan.plot(np.arange(-44, 1), lake.chla_ugL[-45:], "k.", markersize=4)
fan.fill_between(ahead.horizon_days, ahead.lower, ahead.upper, alpha=0.25, linewidth=0)
fan.plot(ahead.horizon_days, ahead["median"])
fan.set(xlabel="days ahead", ylabel="chlorophyll (µg/L)", title="forecast", ylim=(0, None))

sensors = ["temperature", "salinity", "oxygen", "chlorophyll"]
found = jaxphyto.HabitatModel().fit(synthetic.transect(), sensors).map_.grid.habitat
colours = ListedColormap([style.PALETTE[n] for n in (5, 2, 0)])
section.pcolormesh(found.distance, found.depth, found, cmap=colours)
section.set(xlabel="distance (km)", ylabel="depth (m)", title="habitats")
section.invert_yaxis()
figure.savefig("docs/front_page.png", dpi=100)
