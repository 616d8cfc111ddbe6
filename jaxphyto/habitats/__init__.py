"""Habitats along a transect, from its sensors, and how plankton differ among them."""
