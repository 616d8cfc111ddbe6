"""The table of filled cells, from the grids and back to the samples, and what to say about it."""

import numpy as np
import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.habitats.features import Feature
from jaxphyto.habitats.sections import Survey

_PLACE = ["transect", "depth", "distance"]
RESERVED: tuple[str, ...] = (*_PLACE, "habitat", "noise", "unfamiliar", "code_1", "code_2")
RESERVED += ("marked_by", "share", "top", "bottom")
_LEAST_COHERENCE = 0.2


def cells_of(survey: Survey, names: list[str], fewest: int) -> pd.DataFrame:
    """Those that have every feature."""
    sensors, parts = [each.name for each in survey.columns.sensors], []
    for section in survey.sections:
        grid = section.grid
        fields = np.stack([Feature.named(name).field(grid, sensors) for name in names], axis=-1)
        level, column = np.nonzero(np.isfinite(fields).all(axis=-1))
        place = {
            "transect": section.name,
            "depth": grid.depth[level],
            "distance": grid.distance[column],
        }
        parts.append(pd.DataFrame(place | dict(zip(names, fields[level, column].T, strict=True))))
    cells = pd.concat(parts, ignore_index=True)
    if len(cells) < fewest:
        flagged = "".join(f" {note}" for note in survey.notes if "flagged" in note)
        raise InputError(
            f"Only {len(cells)} cells of the grid have every feature, and at least {fewest} must. "
            f"Leave out a sensor with many gaps, or take a finer --resolution.{flagged}"
        )
    return cells


def silent(survey: Survey, cells: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Which features are constant, or no more alike in neighbouring samples than noise. Not all."""
    sensors = [each.name for each in survey.columns.sensors]
    coherence = np.max([each.grid.coherence for each in survey.sections], axis=0)
    noisy = (
        coherence[[sensors.index(Feature.named(name).sensor) for name in names]] < _LEAST_COHERENCE
    )
    values = cells[names].to_numpy()
    found = noisy | (np.ptp(values, axis=0) <= 1e-9 * np.abs(values).max(axis=0))
    if found.all():
        raise InputError(
            "The water is uniform: every feature is constant, or varies only as noise does. "
            "It is one habitat, so there is nothing to map."
        )
    return found


def labelled(
    cells: pd.DataFrame, codes: np.ndarray, habitats: np.ndarray, noise: int | None
) -> pd.DataFrame:
    cells = cells.assign(habitat=habitats, code_1=codes[:, 0], code_2=codes[:, 1])
    return cells if noise is None else cells.assign(noise=habitats == noise)


def sample_labels(survey: Survey, cells: pd.DataFrame) -> pd.DataFrame:
    """For every input row, from its cell."""
    parts = []
    for each in survey.sections:
        (level, column), grid = each.grid.cells, each.grid
        place = each.name, grid.depth[level], grid.distance[column]
        parts.append(pd.DataFrame(dict(zip(_PLACE, place, strict=True)), each.rows))
    kinds = {"habitat": "Int64"} | ({"unfamiliar": "boolean"} if "unfamiliar" in cells else {})
    found = pd.concat(parts).join(cells.set_index(_PLACE)[list(kinds)], on=_PLACE)
    every = pd.RangeIndex(max(survey.table.sizes.values()))
    return found[["transect", *kinds]].reindex(every).astype(kinds)


def described(survey: Survey, names: list[str]) -> list[Variable]:
    units = {each.name: each.units for each in survey.columns.sensors}
    over = {"vertical": survey.columns.depth.units or "m", "horizontal": survey.distance_units}
    variables = []
    for name in names:
        sensor, direction = Feature.named(name)
        per = f" per {over[direction]}" if over.get(direction) else ""
        variables.append(Variable(name, (units[sensor] + per).strip()))
    return variables


def note_on_grid(survey: Survey, cells: pd.DataFrame, labels: pd.DataFrame) -> str:
    width, height = survey.sections[0].grid.steps
    along, down = survey.distance_units or "units", survey.columns.depth.units or "m"
    length = sum(np.ptp(each.grid.distance) for each in survey.sections)
    note = (
        f"Profiles: {sum(each.grid.profiles for each in survey.sections):,}, over {length:.4g} "
        f"{along}. They fill {len(cells):,} cells of {width:g} {along} by {height:g} {down}."
    )
    if empty := int((labels.transect.notna() & labels.habitat.isna()).sum()):
        note += f" Rows in cells that lack a feature have no habitat: {empty:,}."
    return note


def notes_on_features(vif: pd.DataFrame, silent: np.ndarray) -> list[str]:
    groups = {
        "Not used, being constant or only noise": vif.feature[silent],
        "Dropped for their VIF": vif.feature[~vif.used & ~silent],
    }
    notes = [f"{text}: {', '.join(names)}." for text, names in groups.items() if len(names)]
    worst = vif.loc[vif.vif_among_used.idxmax()]
    if worst.vif_among_used > 3:
        notes.append(
            f"{worst.feature} largely repeats other features (VIF {worst.vif_among_used:.3g}). "
            "--max-vif 3 drops such ones."
        )
    return notes


def notes_on_novelty(cells: pd.DataFrame, scaled: pd.DataFrame, known: np.ndarray) -> list[str]:
    if not (share := cells.unfamiliar.mean()):
        return []
    strange, (low, high) = scaled[cells.unfamiliar], np.percentile(known, [0.1, 99.9], axis=0)
    sides = {"lower": (strange < low).mean(), "higher": (strange > high).mean()}
    causes = [f"{side} {name}" for side, each in sides.items() for name in each.index[each > 0.25]]
    amount = f"{share:.0%}" if share >= 0.01 else "Under 1%"
    return [
        f"{amount} of the cells are unlike any water that the model saw, with "
        f"{', '.join(causes) or 'new combinations of features'}. They are marked unfamiliar: the "
        "model's habitats and codes may not suit them."
    ]
