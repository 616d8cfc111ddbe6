"""Find habitats on some transects, and the same ones on others."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.core.limits import LIMITS, require_within
from jaxphyto.core.model import State
from jaxphyto.core.variables import Variable
from jaxphyto.fitting.scaling import Scaler
from jaxphyto.habitats import cells as tables
from jaxphyto.habitats.encoder import Encoder, evenly, learned, principal
from jaxphyto.habitats.features import Feature, robust_scaler, screened
from jaxphyto.habitats.landmarks import MOST_HABITATS, Landmarks
from jaxphyto.habitats.result import HabitatMap
from jaxphyto.habitats.sections import Columnar, Survey, Transects, surveyed
from jaxphyto.labelled.lookup import find
from jaxphyto.labelled.names import listed, plain_name

_SWEPT = {"default": 8_000, "paper": 50_000}  # cells, at most
_FEWEST_CELLS = 30
_FAMILIAR = 0.3  # the greatest distance to a known cell, in features scaled from -1 to 1


@dataclass(eq=False)
class HabitatModel:
    """Pelagic habitats by a tied-weight autoencoder and HDBSCAN (Plonus et al. 2021).

    Args:
        habitats: How many to find. By default the silhouette decides.
        recipe: "paper" keeps the best start and HDBSCAN's own labels.
        weights: Of features by name, 1 by default.
        max_vif: Drop features, the worst first, while any variance inflation factor is higher.
        resolution: A cell's length and height. By default they suit the sampling.
        starts: How many autoencoders are trained.
        encoder: "pca" takes the first two principal components in their place.

    Attributes:
        map_: The habitats of the data that it was fitted to.
        vif_: Each named feature's variance inflation factor, and whether it was used.
        history_: The losses of each start by epoch.
        error_: The sum of the scaled features' RMSEs after encoding and decoding.
    """

    kind: ClassVar[str] = "habitats"

    habitats: int | None = None
    recipe: Literal["default", "paper"] = "default"
    weights: Mapping[str, float] | None = field(default=None, kw_only=True)
    max_vif: float | None = field(default=None, kw_only=True)
    resolution: tuple[float, float] | None = field(default=None, kw_only=True)
    starts: int = field(default=8, kw_only=True)
    encoder: Literal["autoencoder", "pca"] = field(default="autoencoder", kw_only=True)
    random_state: int = field(default=0, kw_only=True)

    def fit(
        self,
        data: Transects,
        features: str | Iterable[str],
        depth: str | None = None,
        distance: str | None = None,
        transect: str | None = None,
    ) -> Self:
        """`data` is a table, or a list or dict of them. A column `transect` may divide them.

        A feature is a column's name, or "vertical:NAME" or "horizontal:NAME" for its gradient.
        """
        names = listed(features)
        weights = self._checked_weights(names)

        def read(features: list[str]) -> tuple[Survey, pd.DataFrame]:
            sensors = [
                Variable(name) for name in dict.fromkeys(Feature.named(f).sensor for f in features)
            ]
            along = Variable(distance) if distance else None
            survey = surveyed(
                data, Columnar(sensors, Variable(depth or ""), along, transect), self.resolution
            )
            return survey, tables.cells_of(survey, features, _FEWEST_CELLS)

        survey, cells = read(names)
        if transect:
            find(survey.table, transect)  # a later cruise may lack it, but not this one
        silent = tables.silent(survey, cells, names)
        vif = screened(cells[names].loc[:, ~silent], self.max_vif).reindex(names)
        used = vif.used.eq(True).to_numpy()
        self.vif_ = vif.assign(used=used).rename_axis("feature").reset_index()
        self._names, self._weights = list(vif.index[used]), weights[used]
        if not used.all():  # their gaps must cost no cells
            survey, cells = read(self._names)
        self._columns, self._steps = survey.columns, survey.sections[0].grid.steps
        self._scaler = robust_scaler(cells[self._names].to_numpy())
        raw, scaled = self._scaled(cells)

        self.history_: pd.DataFrame | None = None
        if self.encoder == "pca":
            self._encoder, self.error_ = principal(scaled)
        else:
            settings = self.starts, self.recipe == "paper", self.random_state
            self._encoder, history = learned(scaled, self._weights, *settings)
            self.history_, self.error_ = history, history.validation[-self.starts :].min()
        codes = self._encoder(scaled)
        self._landmarks, self._noise, sweep = self._clustered(cells, scaled, codes)

        known = evenly(raw, _SWEPT["default"])
        odd = raw[KDTree(known).query(raw, workers=-1)[0] > _FAMILIAR / 2]
        self._known = np.vstack([known, odd])
        cells = tables.labelled(
            cells, codes, self._landmarks(self._space(scaled, codes)), self._noise
        )
        notes = tables.notes_on_features(self.vif_, silent)
        self.map_ = self._map(survey, cells, sweep, notes, separate=False)
        return self

    def predict(self, data: Transects, recluster: bool = False) -> HabitatMap:
        """The fitted habitats on new transects or, with `recluster`, each one's own."""
        if not hasattr(self, "_landmarks"):
            raise InputError("This HabitatModel has not been fitted. Call fit first.")
        survey = surveyed(data, self._columns, self._steps)
        cells = tables.cells_of(survey, self._names, _FEWEST_CELLS if recluster else 1)
        if recluster:
            tables.silent(survey, cells, self._names)
        raw, scaled = self._scaled(cells)
        cells["unfamiliar"] = KDTree(self._known).query(raw, workers=-1)[0] > _FAMILIAR
        codes, parts, sweeps = self._encoder(scaled), [], []
        for name, rows in cells.groupby("transect", sort=False).indices.items():
            own, landmarks, noise = (
                (cells.iloc[rows], scaled[rows], codes[rows]),
                self._landmarks,
                self._noise,
            )
            if recluster:
                landmarks, noise, sweep = self._clustered(*own)
                sweeps.append(sweep.assign(transect=name))
            parts.append(tables.labelled(own[0], own[2], landmarks(self._space(*own[1:])), noise))
        notes = tables.notes_on_novelty(cells, pd.DataFrame(raw, columns=self._names), self._known)
        sweep = pd.concat(sweeps, ignore_index=True) if recluster else None
        return self._map(survey, pd.concat(parts), sweep, notes, recluster and len(parts) > 1)

    def predict_table(self, data: Transects) -> pd.DataFrame:
        """For `jaxphyto.predict`."""
        result = self.predict(data)
        labels, used = result.labels.drop(columns="transect"), int(result.labels.habitat.count())
        labels.attrs = {
            "rows_used": used,
            "rows_dropped": len(labels) - used,
            "notes": result.notes,
        }
        return labels

    def to_state(self) -> State:
        sensors, depth, distance, transect = self._columns
        settings = {
            "settings": asdict(self),
            "sensors": list(map(asdict, sensors)),
            "depth": asdict(depth),
            "distance": distance and asdict(distance),
            "transect": transect,
            "features": self._names,
            "steps": self._steps,
            "noise": self._noise,
        }
        arrays = {f"network_{name}": each for name, each in self._encoder.weights.items()}
        arrays |= {"matrix": self._encoder.matrix, "offset": self._encoder.offset}
        arrays |= {"weights": self._weights, "known": self._known}
        return State(settings, arrays | self._scaler._asdict() | self._landmarks._asdict())

    @classmethod
    def from_state(cls, state: State) -> Self:
        saved, arrays = state
        model = cls(**saved["settings"])
        sensors = list(map(Variable.from_json, saved["sensors"]))
        depth, distance = (saved[n] and Variable.from_json(saved[n]) for n in ("depth", "distance"))
        model._columns = Columnar(sensors, depth, distance, saved["transect"])
        model._names, model._steps, model._noise = (
            saved["features"],
            tuple(saved["steps"]),
            saved["noise"],
        )
        network = {n.removeprefix("network_"): a for n, a in arrays.items() if "network_" in n}
        model._encoder = Encoder(network, arrays["matrix"], arrays["offset"])
        model._weights, model._known = arrays["weights"], arrays["known"]
        model._scaler = Scaler(*(arrays[name] for name in Scaler._fields))
        model._landmarks = Landmarks(*(arrays[name] for name in Landmarks._fields))
        return model

    def _scaled(self, cells: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """As they are, and within -1 to 1."""
        raw = self._scaler.apply(cells[self._names].to_numpy())
        return raw, raw.clip(-1, 1)

    def _space(self, scaled: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Where the landmarks lie."""
        return codes if self.recipe == "paper" else scaled * self._weights

    def _clustered(
        self, cells: pd.DataFrame, scaled: np.ndarray, codes: np.ndarray
    ) -> tuple[Landmarks, int | None, pd.DataFrame]:
        """Landmarks numbered by depth, the number that HDBSCAN's noise has, and the sweep."""
        from jaxphyto.habitats import choice

        rows, space = evenly(np.arange(len(cells)), _SWEPT[self.recipe]), self._space(scaled, codes)
        if len(rows) < _FEWEST_CELLS or not np.ptp(space[rows], axis=0).any():
            raise InputError(f"Transect {cells.transect.iloc[0]} is too small or even to cluster.")
        if self.recipe == "paper":
            landmarks, sweep = choice.as_paper(codes[rows], self.habitats)
        else:
            landmarks, sweep = choice.settled(codes[rows], space[rows], self.habitats)
        places = cells[["depth", "distance"]].iloc[rows].groupby(landmarks(space[rows])).mean()
        order = places.round(6).sort_values(["depth", "distance"]).index
        numbers = pd.Series(np.arange(1, len(order) + 1), order)
        kept = np.isin(landmarks.habitats, order)
        points, labels, reach = (each[kept] for each in landmarks)
        numbered = Landmarks(points, numbers[labels].to_numpy(), reach)
        noise = int(numbers.get(-1, 0)) if self.recipe == "paper" else None
        return numbered, noise, sweep

    def _map(
        self, survey: Survey, cells: pd.DataFrame, sweep: Any, notes: list[str], separate: bool
    ) -> HabitatMap:
        labels = tables.sample_labels(survey, cells)
        notes = [*survey.notes, tables.note_on_grid(survey, cells, labels), *notes]
        return HabitatMap(
            cells, labels, tables.described(survey, self._names), sweep, separate, survey, notes
        )

    def _checked_weights(self, names: list[str]) -> np.ndarray:
        require_choice("The recipe", self.recipe, _SWEPT)
        require_choice("The encoder", self.encoder, ("autoencoder", "pca"))
        plain = list(map(plain_name, names))
        if not names or len(set(plain)) < len(names):
            raise InputError("Name at least one feature, and each only once.")
        if taken := set(names) & set(tables.RESERVED):
            raise InputError(f"A feature cannot be called {taken.pop()}. Rename that column.")
        if self.habitats not in (None, *range(2, MOST_HABITATS + 1)):
            raise InputError(f"Ask for 2 to {MOST_HABITATS} habitats.")
        if self.starts not in range(1, LIMITS["starts"] + 1):
            raise InputError(f"Train from 1 to {LIMITS['starts']} starts.")
        require_within("predictors", len(names))
        if self.max_vif is not None and not self.max_vif > 1:
            raise InputError("The highest VIF must be above 1. The paper's is 3.")
        if self.resolution is not None and not all(0 < each < np.inf for each in self.resolution):
            raise InputError("A cell's length and height must be above zero.")
        given = {plain_name(name): weight for name, weight in (self.weights or {}).items()}
        if set(given) - set(plain) or not all(0 < each < np.inf for each in given.values()):
            raise InputError(f"Weights must be above zero, and for features: {', '.join(names)}.")
        return np.array([given.get(name, 1.0) for name in plain])
