"""Conversion between units as oceanographers spell them."""

import re
from functools import cache
from typing import Any

import numpy as np

from jaxphyto.core.errors import InputError

SEAWATER_DENSITY = 1025.0  # kg/m3
PHOTONS_PER_JOULE = 4.6e-6  # mol/J, for visible sunlight in water

# Pint would read C, N and P as coulomb, newton and poise.
_SUBSTANCE = re.compile(
    r"(?<=mol|les|.[^e]g)[ _]?(C|N|P|Si|Fe|NO3|PO4|[Cc]hl[ -]?a?|photons?|quanta)(?![A-Za-z0-9])"
)
_SPELLINGS: tuple[tuple[str, Any], ...] = (
    (r"(?i)^((degrees?|deg\.?|[°º])[ _]?(c|celsius|centigrade)|celsius|℃)$", "degC"),
    (r"(?i)^(degrees?|deg\.?|[°º])[ _]?(f|fahrenheit)$", "degF"),
    (r"(?i)^((degrees?|deg\.?)[ _]?k|kelvins?)$", "K"),
    (r"(?i)^degrees?[ _]?(north|east|n|e)$", "degree"),
    (r"(?i)^(psu|pss(-?78)?|1e-0?3|0\.001|per mille|‰|ppt)$", "psu"),
    (r"^[A-Z]+/[A-Z]+\d?$", lambda capitals: capitals[0].lower()),  # WOCE's UMOL/KG
    (r"g[-. ]?at(oms?)?\b", "mol"),  # gram-atoms
    (r"^db$", "dbar"),
    (r"^Volts$", "V"),
    (r"(?i)\b(micro|milli|nano)-", r"\1"),
    (r"_", " "),
    (r"(?<=[A-Za-z])\.(?=[A-Za-z])", " "),
    (r"(?<=[A-Za-z])\^?(-?\d+)", r"**\1"),
    (r"\b([uµμm]?)E\b|[Ee]insteins?", r"\1mol"),
)


@cache
def _registry() -> Any:
    """A private registry, so that the user's own is left alone."""
    import pint

    registry: Any = pint.UnitRegistry(autoconvert_offset_to_baseunit=True)
    registry.define("psu = [salinity]")
    return registry


@cache
def _parse(units: str) -> tuple[Any, str]:
    """The units, and the substance that they count if they name one."""
    if len(units) > 80 or re.search(r"(\^|\*\*)[\W\d]*(\^|\*\*)|\d{4}", units):
        raise ValueError("pint would take for ever over a tower of powers")
    text = f"  {units}"  # the look-behind for a gram needs room
    text = re.sub(r"^(\s*[a-zµμ]+)(.*) as (\w+)$", r"\1 \3\2", text)  # mg/l as N
    named = _SUBSTANCE.search(text)
    text = _SUBSTANCE.sub("", text).strip()
    for pattern, replacement in _SPELLINGS:
        text = re.sub(pattern, replacement, text)
    substance = named[1].lower()[:3].replace("qua", "pho") if named else ""
    if "mol" in text:  # a mole of nitrate is a mole of nitrogen, but a gram is not a gram
        substance = {"no3": "n", "po4": "p"}.get(substance, substance)
    parsed = _registry().parse_units(text)
    if "megamol" in str(parsed):
        raise ValueError("a capital M that stands for milli")
    return parsed, substance


def is_known(units: str) -> bool:
    """Whether they can be converted. Others are only a label."""
    try:
        _parse(units)
    except Exception:  # pint's parser raises many unrelated types
        return False
    return True


def _counted(units: Any) -> tuple[int, int]:
    """The powers of moles and of mass in the numerator, which tell ml/l from mg/kg."""
    above = _registry().Quantity(1)
    for name, power in _registry().Quantity(1, units).unit_items():
        above = above * _registry().Unit(name) ** power if power > 0 else above
    return above.dimensionality.get("[substance]", 0), above.dimensionality.get("[mass]", 0)


def convert(values: np.ndarray, source: str, target: str, *, light: bool = False) -> np.ndarray:
    """Values in `target` units. Seawater's density links amounts per mass and per volume.

    With `light`, the values are visible light, so photons and watts convert too.
    """
    if source == target:
        return values
    refusal = InputError(f"Cannot convert {source!r} to {target!r}.")
    if not (is_known(source) and is_known(target)):
        if source.casefold() == target.casefold():  # such as NTU and ntu
            return values
        raise refusal
    (have, substance), (want, wanted_substance) = _parse(source), _parse(target)
    if substance and wanted_substance and substance != wanted_substance:
        raise refusal
    if not light and _counted(have) != _counted(want):
        raise refusal
    quantity = _registry().Quantity
    amount = quantity(values, have)
    if amount.is_compatible_with(want):
        return amount.m_as(want)
    bridge = quantity(PHOTONS_PER_JOULE, "mol/J") if light else quantity(SEAWATER_DENSITY, "kg/m^3")
    for bridged in (amount * bridge, amount / bridge):
        if bridged.is_compatible_with(want):
            return bridged.m_as(want)
    raise refusal
