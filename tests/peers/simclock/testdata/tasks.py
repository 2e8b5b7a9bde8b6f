"""The autopilot of autopilot.cpp, with asyncio."""

import asyncio
import socket
import sys
import time

udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
udp.bind(("127.0.0.1", int(sys.argv[1])))
udp.setblocking(False)
level = 0.0


async def listen() -> None:
    global level
    while True:
        try:
            level = float(await asyncio.wait_for(asyncio.get_running_loop().sock_recv(udp, 64), 0.2))
        except asyncio.TimeoutError:
            print("WATCHDOG", file=sys.stderr)


async def control() -> None:
    integral, last_error, last = 0.0, 1.0, time.monotonic_ns()
    while True:
        await asyncio.sleep(0.02)
        now = time.monotonic_ns()
        dt, error = (now - last) / 1e9, 1 - level
        integral += error * dt
        command = 4 * error + 3 * integral + 0.1 * (error - last_error) / dt
        udp.sendto(b"%r\n" % command, ("127.0.0.1", int(sys.argv[2])))
        last, last_error = now, error


async def main() -> None:
    await asyncio.gather(listen(), control())


asyncio.run(main())
