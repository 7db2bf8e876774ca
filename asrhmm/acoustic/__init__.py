"""Phone HMMs, feature transforms and Gaussian scoring."""
