"""For an object that has more to say than an array, and yet can stand for one."""

from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin


class ActsAsArray(NDArrayOperatorsMixin):
    """Indexing, arithmetic and NumPy's functions act on `_array()`, and give plain arrays."""

    def _array(self) -> np.ndarray:
        raise NotImplementedError

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._array(), dtype, copy=copy)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        plain = (each._array() if isinstance(each, ActsAsArray) else each for each in inputs)
        return getattr(ufunc, method)(*plain, **options)

    def __getitem__(self, index: Any) -> Any:
        return self._array()[index]

    def __len__(self) -> int:
        return len(self._array())
