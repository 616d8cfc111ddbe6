"""A self-contained HTML page of text, tables and figures."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, field

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from jaxphyto import __version__
from jaxphyto.labelled.tables import cell_text

_TABLE_ROWS = 80


@dataclass(frozen=True)
class Section:
    """A heading and a caption over a table or a figure."""

    title: str
    caption: str
    content: pd.DataFrame | Figure


@dataclass(frozen=True)
class Page:
    """A report. `lead` is its main finding."""

    title: str
    lead: str
    notes: Sequence[str] = ()
    sections: Sequence[Section] = field(default_factory=list)

    def html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("jaxphyto.report", ""), autoescape=True
        )
        environment.filters |= {"png": _png, "cell": cell_text}
        environment.tests["table"] = lambda content: isinstance(content, pd.DataFrame)
        template = environment.get_template("page.html")
        return template.render(page=self, most_rows=_TABLE_ROWS, version=__version__)


def _png(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130, pil_kwargs={"compress_level": 3})
    return base64.b64encode(image.getvalue()).decode()
