"""The searches: token passing, rescoring, hotwords, traceback and the joint search."""
