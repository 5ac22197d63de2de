"""Exercises: `check` and `hint` for the student, and the `vfa` command."""

import lazy_loader

# Imported when first used, so that `vfa --help` does not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"checking": ["check", "hint"]}
)
