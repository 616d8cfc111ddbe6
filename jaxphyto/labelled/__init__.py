"""From tables and grids to plain rows, and back."""
