"""A property that is worked out once."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """A cached property with no lock.

    Python 3.11's `cached_property` has one lock for all instances, so in a server every mail would
    wait while a large one is cut into tokens.
    """

    def __init__(self, work_out: Callable[[Any], Value]) -> None:
        self._work_out = work_out

    def __get__(self, instance: Any, owner: Any = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._work_out.__name__] = self._work_out(instance)
        return value
