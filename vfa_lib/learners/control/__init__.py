"""Learning q̂ while acting on it."""
