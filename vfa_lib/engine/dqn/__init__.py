"""What makes DQN fast: its matrices, its memory and its loop."""
