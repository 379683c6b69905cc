"""Putting this process under Landlock, for good. Any step that fails raises, and the command then never starts."""

import os
import stat
import struct

from fusion.sandbox.launcher import libc, namespaces, seccomp

# The first version of Landlock's interface (its ABI) that controls each of these.
MOVES, TRUNCATION, DEVICES, SCOPES, SOCKET_FILES = 2, 3, 5, 6, 9

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 1 << 1, 1 << 2, 1 << 3
_MAKE_CHAR, _MAKE_BLOCK, _TRUNCATE, _IOCTL_DEV, _RESOLVE_UNIX = 1 << 6, 1 << 11, 1 << 14, 1 << 15, 1 << 16
_RIGHTS_KNOWN = {MOVES: 14, TRUNCATION: 15, DEVICES: 16, SOCKET_FILES: 17}
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV
_CHANGE = ~(_MAKE_CHAR | _MAKE_BLOCK | _IOCTL_DEV | _RESOLVE_UNIX)  # Its own sockets need no right.
_RIGHTS = {
    "list": _READ_DIR,
    "read": _EXECUTE | _READ_FILE | _READ_DIR,
    "write": _CHANGE,
    "share": _CHANGE & ~_READ_DIR,
    "device": _FOR_FILES & ~_EXECUTE,
}
_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11
_PATH_BENEATH, _PR_SET_NO_NEW_PRIVS, _CAPABILITY_VERSION_3 = 1, 38, 0x20080522


def version() -> int:
    """Landlock's ABI in this kernel, or 0 without one."""
    try:
        return libc.call("landlock_create_ruleset", None, 0, 1)
    except OSError:
        return 0


def confine(abi: int, isolated: bool, network: bool, grants: list[tuple[bytes, str]]) -> None:
    if isolated:
        namespaces.enter([path for path, kind in grants if kind == "write"], network=network)
    libc.call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)  # Also keeps root from regaining capabilities.
    _restrict(abi, grants)
    libc.call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))
    seccomp.install(internet=network or isolated, unix=abi >= SOCKET_FILES, ipc=isolated, broadcast=abi >= SCOPES)


def _restrict(abi: int, grants: list[tuple[bytes, str]]) -> None:
    handled = (1 << max(count for since, count in _RIGHTS_KNOWN.items() if abi >= since)) - 1
    wanted = struct.pack("QQQ", handled, 0, _ABSTRACT_SOCKETS_AND_SIGNALS if abi >= SCOPES else 0)
    ruleset = libc.call("landlock_create_ruleset", wanted, len(wanted), 0)
    for path, kind in grants:
        try:
            # A link gives nothing: what it points to is judged by its own place.
            place = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except (FileNotFoundError, PermissionError):
            continue
        rights = _RIGHTS[kind] & handled & (-1 if stat.S_ISDIR(os.fstat(place).st_mode) else _FOR_FILES)
        libc.call("landlock_add_rule", ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
        os.close(place)
    libc.call("landlock_restrict_self", ruleset, 0)
