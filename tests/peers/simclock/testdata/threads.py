"""The autopilot of autopilot.cpp, with three threads."""

import socket
import sys
import threading
import time

udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
udp.bind(("127.0.0.1", int(sys.argv[1])))
plant = ("127.0.0.1", int(sys.argv[2]))
heard = threading.Event()
level = 0.0


def listen() -> None:
    global level
    while True:
        level = float(udp.recv(64))
        heard.set()


def watch() -> None:
    while True:
        time.sleep(0.2)
        if not heard.is_set():
            print("WATCHDOG", file=sys.stderr)
        heard.clear()


for job in (listen, watch):
    threading.Thread(target=job, daemon=True).start()
integral, last_error, last = 0.0, 1.0, time.monotonic_ns()
while True:
    time.sleep(0.02)
    now = time.monotonic_ns()
    dt, error = (now - last) / 1e9, 1 - level
    integral += error * dt
    udp.sendto(b"%r\n" % (4 * error + 3 * integral + 0.1 * (error - last_error) / dt), plant)
    last, last_error = now, error
