#!/usr/bin/env python3
"""Holds a heading, an altitude and an airspeed. It knows only UDP and the system's clock."""

import socket
import time

SENSORS = ("127.0.0.1", 15501)
ACTUATORS = ("127.0.0.1", 15502)
PERIOD_SEC = 0.025
CRUISE_KT = 115.0


def clamp(value: float, limit: float) -> float:
    return max(-limit, min(value, limit))


class Loop:
    """A proportional and integral controller, whose output stays within a limit."""

    def __init__(self, gain: float, integral_gain: float, limit: float) -> None:
        self.gain, self.integral_gain, self.limit = gain, integral_gain, limit
        self.integral = 0.0

    def update(self, error: float, dt: float) -> float:
        wanted = self.gain * error + self.integral
        if abs(wanted) < self.limit:
            self.integral += self.integral_gain * error * dt
        return clamp(wanted, self.limit)


def newest(udp: socket.socket) -> bytes:
    """Returns the last datagram that has arrived, if any."""
    record = b""
    try:
        while True:
            record = udp.recv(1024)
    except BlockingIOError:
        return record


def main() -> None:
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    udp.bind(SENSORS)
    udp.setblocking(False)
    bank_loop, aileron_loop = Loop(2.0, 0.1, 25), Loop(0.05, 0.01, 1)
    pitch_loop, elevator_loop = Loop(0.05, 0.005, 8), Loop(0.06, 0.03, 1)
    throttle_loop = Loop(0.1, 0.02, 0.5)
    last_ns = time.monotonic_ns()
    while True:
        time.sleep(PERIOD_SEC)
        now_ns = time.monotonic_ns()
        dt, last_ns = (now_ns - last_ns) / 1e9, now_ns
        if not (record := newest(udp)):
            continue
        roll, pitch, heading, altitude, airspeed, wanted_heading, wanted_altitude = map(float, record.split(b","))
        turn = (wanted_heading - heading + 180) % 360 - 180
        aileron = aileron_loop.update(bank_loop.update(turn, dt) - roll, dt)
        elevator = elevator_loop.update(pitch - 1.5 - pitch_loop.update(wanted_altitude - altitude, dt), dt)
        throttle = 0.5 + throttle_loop.update(CRUISE_KT - airspeed, dt)
        udp.sendto(f"{aileron},{elevator},{throttle}\n".encode(), ACTUATORS)


if __name__ == "__main__":
    main()
