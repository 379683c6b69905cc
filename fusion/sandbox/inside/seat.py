"""Makes standard input the controlling terminal, which Ctrl-C and job control need, and becomes the command."""

import fcntl
import os
import signal
import sys
import termios

if os.getsid(0) != os.getpid():
    os.setsid()
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
os.dup2(1, 2)
for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the command would inherit that.
    signal.signal(number, signal.SIG_DFL)
os.execvp(sys.argv[1], sys.argv[1:])
