"""Learning from stored experience: replay, least squares and DQN."""
