"""What LSTD and LSPI need besides their equations: sums, a solver, and results that report."""
