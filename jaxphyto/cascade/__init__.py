"""Random forests in stages, each of which feeds its prediction to the next."""
