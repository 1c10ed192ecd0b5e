"""`python -m Testing.standins.offline ARGUMENTS` is the command, ended with 99 if it calls any address."""

import os
import socket
import sys

from inference_core.app.cli import app


def watch(event, arguments):
    is_lookup = event in ("socket.getaddrinfo", "socket.gethostbyname") and arguments[0] != "127.0.0.1"
    if is_lookup or (event in ("socket.connect", "socket.sendto") and arguments[0].family != socket.AF_UNIX):
        print(event, arguments, file=sys.stderr, flush=True)
        os._exit(99)


if __name__ == "__main__":
    sys.addaudithook(watch)
    app()
