"""Speech with a known text: times for its words, and a profile of its speaker."""
