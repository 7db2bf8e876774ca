"""Token passing, endpointing and results."""
