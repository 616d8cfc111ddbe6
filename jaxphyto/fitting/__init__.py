"""Numerical tools that the methods share. Arrays in, arrays out."""
