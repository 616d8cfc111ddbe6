"""Figures, and the HTML page made of them."""
