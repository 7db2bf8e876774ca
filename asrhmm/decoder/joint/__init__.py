"""The joint search: Whisper's decoder proposes, the phone HMMs and the character HMM decide."""
