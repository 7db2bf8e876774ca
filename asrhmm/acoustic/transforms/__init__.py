"""Maps from MFCCs to the vectors that the Gaussians score."""
