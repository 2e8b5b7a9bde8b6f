#!/usr/bin/env python3
"""A mass on a spring, as a stepped participant. See docs/participants.md.

usage: spring.py [HOST:]PORT
"""
import socket
import sys


def main(address):
    host, _, port = address.rpartition(":")
    with socket.create_connection((host or "127.0.0.1", int(port))) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.sendall(b"join 1 name=spring period=1 get=/demo/force set=/demo/position,/demo/velocity\n")
        position = velocity = 0.0
        for line in link.makefile(encoding="utf-8"):
            kind, *words = line.split()
            if kind == "step":
                step, _sim, dt, _tick, _grid_ns, force = words
                velocity += (float(force) - 4 * position) * float(dt)
                position += velocity * float(dt)
                link.sendall(f"done {step} {position!r} {velocity!r}\n".encode())
            elif kind == "end":
                print(f"step {words[0]}: position {position!r}")
                return
            elif kind == "error":
                sys.exit(line.strip())
    sys.exit("the connection closed before the run's end")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1])
    except (OSError, ValueError) as error:
        sys.exit(f"{sys.argv[1]}: {error}")
