"""What user namespaces add to Landlock, where the machine allows them."""

# pathlib is slow to import.
# ruff: noqa: PTH109, PTH123

import os
import struct

from fusion.sandbox.launcher import libc

_MOUNTS, _IPC, _USER, _NETWORK = 0x20000, 0x8000000, 0x10000000, 0x40000000
_MS_BIND, _MS_REC, _MS_PRIVATE = 0x1000, 0x4000, 0x40000
_AT_FDCWD, _AT_RECURSIVE, _READ_ONLY = -100, 0x8000, 1
_AF_INET, _SOCK_DGRAM, _SIOCSIFFLAGS, _IFF_UP = 2, 2, 0x8914, 1


def enter(writable: list[bytes], *, network: bool) -> None:
    user, group, folder = os.geteuid(), os.getegid(), os.getcwdb()
    libc.call("unshare", _USER | _MOUNTS | _IPC | (0 if network else _NETWORK))
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    _freeze_all_but(writable)
    libc.call("mount", b"tmpfs", b"/dev/shm", b"tmpfs", 0, None)
    libc.call("mount", b"devpts", b"/dev/pts", b"devpts", 0, b"newinstance,ptmxmode=0666")
    os.chdir(folder)  # The old working folder lies beneath its writable mount.
    if not network:
        _start_loopback()


def _freeze_all_but(writable: list[bytes]) -> None:
    """Landlock leaves a file's mode, owner and times open to change. A read-only mount does not."""
    _set(b"/", _AT_RECURSIVE, on=_READ_ONLY)
    for path in writable:
        libc.call("mount", path, path, None, _MS_BIND | _MS_REC, None)
        _set(path, 0, off=_READ_ONLY)


def _set(path: bytes, flags: int, on: int = 0, off: int = 0) -> None:
    change = struct.pack("QQQQ", on, off, _MS_PRIVATE, 0)
    libc.call("mount_setattr", _AT_FDCWD, path, flags, change, len(change))


def _start_loopback() -> None:
    handle = libc.call("socket", _AF_INET, _SOCK_DGRAM, 0)
    libc.call("ioctl", handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    os.close(handle)
