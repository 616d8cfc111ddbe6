"""jaxphyto inspect"""

import jaxphyto
from jaxphyto.cli import options


def inspect(files: options.Files, read: options.Reading) -> object:
    """Show how files are read: their variables, units, ranges, gaps and coordinates."""
    return jaxphyto.inspect(read(*files))
