"""`python -m inference_core` without its seconds of imports: a server has done them, and forks for each run.

`serve SOCKET` lasts until its input closes. `SOCKET ARGUMENT...` is one run, which ends if it is killed.
"""

import json
import os
import socket
import sys
import threading

LIBRARIES = "app.cli", "app.runs", "methods.assessment", "report.case_report", "segmentation.segmenter"
MESSAGE_BYTES = 200_000


def ask(address, arguments):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
        server.connect(address)
        socket.send_fds(server, [json.dumps([arguments, dict(os.environ)]).encode()], [1, 2])
        return int(server.recv(8) or 1)


def serve(address):
    import select

    from inference_core.app.startup import load_libraries

    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(address)
        listener.listen()
        print("Listening", flush=True)
        load_libraries(*LIBRARIES)
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            with listener.accept()[0] as client:
                if not os.fork():
                    return run(client)
    return 0


def run(client):
    import runpy
    import tempfile

    message, streams, *_ = socket.recv_fds(client, MESSAGE_BYTES, 2)
    sys.argv[1:], environment = json.loads(message)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    for number, stream in enumerate(streams, 1):
        os.dup2(stream, number)
    threading.Thread(target=lambda: client.recv(1) or os._exit(1), daemon=True).start()
    try:
        runpy.run_module("inference_core", run_name="__main__")
    except SystemExit as end:
        client.send(str(end.code or 0).encode())
        os._exit(0)


if __name__ == "__main__":
    sys.exit(serve(sys.argv[2]) if sys.argv[1] == "serve" else ask(sys.argv[1], sys.argv[2:]))
