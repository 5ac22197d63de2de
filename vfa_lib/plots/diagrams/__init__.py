"""Drawings that explain an idea. There is a module for each chapter, built from `parts`."""
