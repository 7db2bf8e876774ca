"""Who spoke when: speech detection, voice embeddings and a Bayesian HMM over speakers."""
