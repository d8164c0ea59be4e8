"""A worker's regular message to the supervisor: that it is alive, and what it has counted."""

import json
import socket
from contextlib import suppress

from webmcp_proxy.server.metrics import Metrics, Readings


class HeartbeatSender:
    def __init__(self, channel: socket.socket) -> None:
        self._channel, self._unsent = channel, b""
        channel.setblocking(False)

    def beat(self, metrics: Metrics | None, gauges: Readings) -> None:
        """Send a heartbeat without blocking. If the last is unsent, the counts keep adding up."""
        if not self._unsent:
            counts = metrics.take() if metrics else {}
            self._unsent = json.dumps([list(counts.items()), list(gauges.items())]).encode() + b"\n"
        with suppress(OSError):
            self._unsent = self._unsent[self._channel.send(self._unsent) :]


class HeartbeatReceiver:
    def __init__(self, channel: socket.socket, metrics: Metrics) -> None:
        self._channel, self._metrics, self._unread = channel, metrics, b""
        channel.setblocking(False)

    def receive(self) -> bool:
        """Read the waiting heartbeats into the metrics. True if any bytes had arrived."""
        received = b""
        with suppress(OSError):
            while data := self._channel.recv(1 << 20):
                received += data
        *lines, self._unread = (self._unread + received).split(b"\n")
        for line in lines:
            counts, gauges = json.loads(line)
            self._metrics.add((tuple(series), amount) for series, amount in counts)
            self._metrics.gauges[self] = {tuple(series): value for series, value in gauges}
        return bool(received)

    def close(self) -> None:
        self.receive()
        self._metrics.gauges.pop(self, None)
        self._channel.close()
