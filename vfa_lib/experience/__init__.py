"""Transitions, the policies that act, and the sampling that records them."""
