"""Training and scoring of the text model."""
