"""Word segmentation: boundary constraints, the segmenters, and the user dictionary."""
