"""neo-tui, unable to start a program, use the network, or change a file outside one folder.

    python -m tests.support.confined FOLDER [ARGUMENT...]

Random keys can confirm any dialog with any text in it. What is refused here reaches the monitor as an `OSError`.
"""

import errno
import os
import sys
from urllib.parse import unquote, urlsplit

_PROGRAMS = {"subprocess.Popen", "os.exec", "os.posix_spawn", "os.system", "os.fork"}
_NETWORK = {"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"}
_PATHS_CHANGED = dict.fromkeys(("os.mkdir", "os.remove", "os.rmdir", "os.truncate", "os.chmod", "os.utime"), 1)
_PATHS_CHANGED |= dict.fromkeys(("os.rename", "os.link", "os.symlink"), 2)
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT


def confine(folder):
    allowed = (os.path.realpath(folder) + os.sep, os.devnull, "/dev/pts/", "/dev/tty")

    def refuse_outside(*paths):
        for path in paths:
            if not isinstance(path, int) and not (os.path.realpath(os.fsdecode(path)) + os.sep).startswith(allowed):
                raise PermissionError(errno.EACCES, "outside the scratch folder", path)

    def audit(event, arguments):
        if event in _PROGRAMS or event in _NETWORK:
            raise PermissionError(errno.EACCES, f"{event} is refused in this test")
        if event in _PATHS_CHANGED:
            refuse_outside(*arguments[: _PATHS_CHANGED[event]])
        elif event == "open" and arguments[2] & _WRITING:
            refuse_outside(arguments[0])
        elif event == "sqlite3.connect":
            name = os.fsdecode(arguments[0])
            refuse_outside(unquote(urlsplit(name).path) if name.startswith("file:") else name)

    sys.dont_write_bytecode = True
    sys.addaudithook(audit)


if __name__ == "__main__":
    confine(sys.argv[1])
    from neo_tui.cli import main

    main(sys.argv[2:])
