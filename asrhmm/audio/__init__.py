"""Files, the microphone and streaming features."""
