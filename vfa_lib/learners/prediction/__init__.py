"""Learning v̂ from one transition at a time."""
