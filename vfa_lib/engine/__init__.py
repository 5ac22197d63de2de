"""What runs a rule quickly: loops, vectors, results. A student need not read any of it."""
