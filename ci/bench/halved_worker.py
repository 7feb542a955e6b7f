"""Stands in for tierbench-worker, and runs it with half of a managed store's slots called slow.

The store then does all that it would with a slow tier, on a machine that has none.
"""

import json
import os
import select
import socket
import struct
import sys

CHANNEL_FD = 3


def relay(supervisor: socket.socket, worker: socket.socket) -> None:
    """A message is its length and then its JSON. The first one has the job."""
    (length,) = struct.unpack("N", supervisor.recv(struct.calcsize("N"), socket.MSG_WAITALL))
    message = json.loads(supervisor.recv(length, socket.MSG_WAITALL))
    store = message["store"]
    store["slow_slots"] = store["fast_slots"] // 2
    store["fast_slots"] -= store["slow_slots"]
    text = json.dumps(message).encode()
    worker.sendall(struct.pack("N", len(text)) + text)
    while True:
        source = select.select([supervisor, worker], [], [])[0][0]
        if not (data := source.recv(1 << 16)):
            return
        (worker if source is supervisor else supervisor).sendall(data)


near, far = socket.socketpair()
if os.fork():
    os.dup2(far.fileno(), CHANNEL_FD)
    os.execvp(sys.argv[1], sys.argv[1:])
far.close()
relay(socket.socket(fileno=CHANNEL_FD), near)
