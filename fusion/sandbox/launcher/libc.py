"""Calls to the kernel that Python's `os` lacks."""

import ctypes
import os

_LIBC = ctypes.CDLL(None, use_errno=True)
# These have no wrapper in older C libraries. Their numbers are the same on every processor that Fusion confines.
_NUMBERS = {
    "mount_setattr": 442,
    "landlock_create_ruleset": 444,
    "landlock_add_rule": 445,
    "landlock_restrict_self": 446,
}


def call(name: str, *arguments: int | bytes | None) -> int:
    function, first = (_LIBC.syscall, [_NUMBERS[name]]) if name in _NUMBERS else (getattr(_LIBC, name), [])
    result: int = function(*(ctypes.c_long(each) if isinstance(each, int) else each for each in (*first, *arguments)))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def address(data: bytes) -> int:
    """For a structure that points to another. Keep `data` alive while the address is in use."""
    return ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value or 0
