"""The course's figures: each a function from results to a picture."""
