"""Text normalisation: numerals, and traditional and simplified script."""
