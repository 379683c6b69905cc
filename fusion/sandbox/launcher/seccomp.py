"""A system call filter for the ways out that Landlock leaves open."""

import errno
import os
import struct

from fusion.sandbox.launcher import libc

PROCESSORS = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}  # As AUDIT_ARCH numbers them.
_CALLS = {
    "socket": {"x86_64": [41], "aarch64": [198]},
    "socketpair": {"x86_64": [53], "aarch64": [199]},
    "kill": {"x86_64": [62], "aarch64": [129]},
    "keyring": {"x86_64": [248, 249, 250], "aarch64": [217, 218, 219]},
    "system_v": {"x86_64": [29, 30, 31, 64, 65, 66, 68, 69, 70, 71, 220], "aarch64": list(range(186, 197))},
}
_IO_URING_SETUP, _FIRST_X32_CALL = 425, 0x40000000
_AF_UNIX, _AF_INET, _AF_INET6, _AF_NETLINK = 1, 2, 10, 16
_SOCK_STREAM, _SOCK_SEQPACKET, _SOCK_TYPE_MASK = 1, 5, 0xF
_EVERY_PROCESS = 0xFFFFFFFF

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_CALL, _PROCESSOR, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_PR_SET_SECCOMP, _FILTER = 22, 2


def _step(code: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_so, skip_if_not, value)


_ALLOW = _step(_RETURN, 0x7FFF0000)
_REFUSE = _step(_RETURN, 0x50000 | errno.EACCES)
_ABSENT = _step(_RETURN, 0x50000 | errno.ENOSYS)  # Programs know how to do without a call that the kernel lacks.


def install(*, internet: bool, unix: bool, ipc: bool, broadcast: bool) -> None:
    """Each argument allows something that the rest of the sandbox has made safe."""
    machine = os.uname().machine
    calls = {name: numbers[machine] for name, numbers in _CALLS.items()}
    families = [_AF_NETLINK, *([_AF_INET, _AF_INET6] if internet else ()), *([_AF_UNIX] if unix else ())]
    steps = [
        # Another instruction set numbers its calls differently, and io_uring makes sockets without `socket`.
        *(_step(_LOAD, _PROCESSOR), _step(_IF_EQUAL, PROCESSORS[machine], skip_if_so=1), _ABSENT),
        *(_step(_LOAD, _CALL), _step(_IF_AT_LEAST, _FIRST_X32_CALL, skip_if_not=1), _ABSENT),
        *_when([_IO_URING_SETUP, *calls["keyring"], *(() if ipc else calls["system_v"])], _ABSENT),
        *_when(calls["socket"], _step(_LOAD, _FIRST_ARGUMENT), *_when(families, _ALLOW), _REFUSE),
    ]
    if not unix:  # One of a pair of datagram sockets can still send to any socket file.
        kind = (_step(_LOAD, _SECOND_ARGUMENT), _step(_AND, _SOCK_TYPE_MASK))
        steps += _when(calls["socketpair"], *kind, *_when([_SOCK_STREAM, _SOCK_SEQPACKET], _ALLOW), _REFUSE)
    if not broadcast:
        steps += _when(calls["kill"], _step(_LOAD, _FIRST_ARGUMENT), *_when([_EVERY_PROCESS], _REFUSE), _ALLOW)
    program = b"".join([*steps, _ALLOW])
    libc.call("prctl", _PR_SET_SECCOMP, _FILTER, struct.pack("HP", len(steps) + 1, libc.address(program)), 0, 0)


def _when(values: list[int], *then: bytes) -> list[bytes]:
    """Take these steps, which end in a verdict, if what was last loaded is one of the values."""
    return [step for value in values for step in (_step(_IF_EQUAL, value, skip_if_not=len(then)), *then)]
