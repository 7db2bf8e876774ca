"""Training the classic model: Gaussian-mixture phone HMMs from a flat start."""
