"""Numba and SIMD, which know nothing of learning. Every other folder may import these."""
