"""OpenAI's Whisper of any size, unchanged, in onnxruntime: fetched, converted and run."""
