"""The recogniser: streams, passes, endpoints and results."""
