"""The page for `habitats`, and for `predict` with such a model."""

from jaxphyto.habitats.aggregation import Plankton
from jaxphyto.habitats.model import HabitatModel
from jaxphyto.habitats.result import HabitatMap
from jaxphyto.report import habitat_figures as figures
from jaxphyto.report.page import Page, Section


def page(result: HabitatMap, plankton: Plankton | None, model: HabitatModel | None) -> Page:
    """`model` is given if it was fitted to this map."""
    table, isolines = result.habitats, min(result.features, key=lambda each: ":" in each.name)
    lead = f"Habitats: {len(table)}."
    if result.separate:
        lead = "Each transect was clustered on its own, so their habitats' numbers do not match."
    elif result.sweep is not None:
        silhouette = result.sweep.silhouette[result.sweep.chosen].iloc[0]
        apart = "are distinct" if silhouette >= 0.7 else "shade into one another"
        lead += f" Their silhouette is {silhouette:.2f}: they {apart}."
    caption = f"The lines are of {isolines.name}. White is where a feature is unknown"
    caption += ", and hatching is unfamiliar water." if "unfamiliar" in result.cells else "."
    if len(result.survey.sections) > figures.MOST_PANELS:
        caption += f" The first {figures.MOST_PANELS} transects are drawn."
    sections = [
        Section("Map", caption, figures.sections(result, isolines)),
        Section(
            "What marks each habitat",
            "top and bottom bound the middle 80% of its depths. The features are its medians.",
            table,
        ),
        Section(
            "Features", "On the grid, with the habitats' edges in white.", figures.fields(result)
        ),
    ]
    if plankton:
        sections += [
            Section(
                "Plankton",
                "Each habitat's samples, in classes of density that reach to twice their label.",
                figures.abundance(plankton),
            ),
            Section(
                "Aggregation",
                "Bez's index falls as a habitat grows, so compare bez_over_even, which is 1 for an "
                "even spread. Lloyd's patchiness is 1 for a random one.",
                plankton.indices,
            ),
        ]
    sections.append(Section("Encoded cells", "Alike waters lie close.", figures.codes(result)))
    if model and model.history_ is not None:
        sections.append(
            Section("Training", "A line for each start.", figures.history(model.history_))
        )
    if result.sweep is not None:
        caption = "A point for each setting. A silhouette near 1 means well separated habitats."
        sections.append(Section("Sweep", caption, figures.sweep(result.sweep)))
    if model:
        caption = "Above 3, a feature largely repeats the others, and so counts twice in the map."
        sections.append(Section("Variance inflation factors", caption, model.vif_))
    return Page("Habitats", lead, [*result.notes, *(plankton.notes if plankton else ())], sections)
