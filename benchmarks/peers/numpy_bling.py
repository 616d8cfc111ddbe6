"""BLING in vectorised NumPy: all cells at once, one hour after another."""

import numpy as np


def monthly_means(days, day_length, periods, start, smoothing="source"):
    """Biomass and chlorophyll. `start` is the light memory and the biomass (or growth rate)."""
    memory, smoothed = (each.copy() for each in start)
    means = np.zeros((2, len(periods), *memory.shape), memory.dtype)
    light, last = days[3], len(day_length) - 1
    for day, period in enumerate(np.repeat(np.arange(len(periods)), periods)):
        length = np.maximum(day_length[day], 2)
        from_noon = np.arange(0.5, 12, dtype=light.dtype)[:, None] / length
        shape = np.where(from_noon < 0.5, np.cos(np.pi * from_noon), 0)
        afternoon = shape * (light[day] / shape.mean(axis=0))
        today = np.stack([each[day] for each in days[:3]])
        trends = [
            np.stack([each[near] for each in days[:3]]) - today
            for near in (max(day - 1, 0), min(day + 1, last))
        ]
        for hour, irradiance in enumerate([*afternoon[::-1], *afternoon]):
            phosphate, iron, temperature = today + abs(hour - 11.5) / 24 * trends[hour > 11]
            memory += (irradiance - memory) / 24
            warmth = np.exp(0.063 * temperature)
            l_iron = iron / (1.6e-10 + iron)
            saturated = 0.864 * warmth * np.minimum(phosphate / (1e-7 + phosphate), l_iron)
            per_slope = saturated / (4.5998 * 86400 * 0.4e-5 + 4.5998 * 86400 * 1.2e-5 * l_iron)
            light_scale = per_slope / (0.01 + 0.03 * l_iron) + memory / 2 + 1e-12
            growth = saturated * (1 - np.exp(-irradiance / light_scale))
            if smoothing == "source":
                x = growth / (0.19 * warmth)
                smoothed += (1.7436e-8 * (x + x * x * x) - smoothed) / 48
                biomass = smoothed
            else:
                smoothed += (growth - smoothed) / 48
                x = smoothed / (0.19 * warmth)
                biomass = 1.7436e-8 * (x + x * x * x)
            means[0, period] += biomass
            means[1, period] += per_slope / light_scale * biomass
    means[1] *= 12.011e6 * 106
    return means / (24 * np.array(periods, means.dtype))[:, None]
