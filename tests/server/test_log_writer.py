import errno
import os
import threading

import pytest

from tests.support.servers import wait_until
from webmcp_proxy.server import log_writer
from webmcp_proxy.server.log_writer import LogWriter


@pytest.mark.parametrize("is_blocking", [True, False])
def test_each_line_arrives_whole_and_in_order_or_its_loss_is_reported(is_blocking, monkeypatch):
    monkeypatch.setattr(log_writer, "_MAX_WAITING_BYTES", 100_000)
    reading, writing = os.pipe()
    os.set_blocking(writing, is_blocking)
    writer = LogWriter(writing, lambda lost: f"lost {lost}")
    for number in range(5000):
        writer.write(f"line {number} {'é' * 50}")
    closer = threading.Thread(target=lambda: (writer.flush(15), os.close(writing)))
    closer.start()
    with os.fdopen(reading, encoding="utf-8") as pipe:
        lines = [line.split() for line in pipe]
    closer.join()
    kept = [int(line[1]) for line in lines if line[0] == "line" and line[2] == "é" * 50]
    lost = sum(int(line[1]) for line in lines if line[0] == "lost")
    assert kept == sorted(kept)
    assert 0 < lost == writer.dropped == 5000 - len(kept)


def test_a_line_that_a_full_disk_cut_short_spoils_no_other(monkeypatch):
    disk, room, write = bytearray(), [5], os.write

    def write_to_disk(descriptor, data):
        if descriptor != -1:
            return write(descriptor, data)
        if not (taken := data[: room[0] - len(disk)]):
            raise OSError(errno.ENOSPC, "No space left on device")
        disk.extend(taken)
        return len(taken)

    monkeypatch.setattr(os, "write", write_to_disk)
    writer = LogWriter(-1, lambda lost: f"lost {lost}")
    writer.write("the first line")
    wait_until(lambda: writer.dropped == 1)
    room[0] = 1000
    writer.write("the second line")
    writer.flush(15)
    assert disk == b"the f\nthe second line\nlost 1\n"
