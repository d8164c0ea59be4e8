import os
import signal
import subprocess
import sys
from functools import partial

import psutil
import pytest

from tests.support.servers import wait_until
from webmcp_proxy.side_process import CannotStart, Deadline, Job, SideProcess, Stopped, Stuck


@pytest.fixture
def side():
    process = SideProcess()
    yield process
    process.kill()


def job(function, *arguments):
    return Job(partial(function, *arguments), max_bytes=100 << 20, max_cpu_seconds=0.2)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_what_a_job_raises_comes_back_and_the_process_stays(side):
    first = side.run(job(os.getpid))
    with pytest.raises(ZeroDivisionError):
        side.run(job(divmod, 1, 0))
    assert first == side.run(job(os.getpid)) != os.getpid()


@pytest.mark.parametrize(
    "work", [(signal.raise_signal, signal.SIGKILL), (bytearray, 200 << 20), (sum, range(10**12))]
)
def test_it_is_replaced_after_a_crash_or_a_cap(side, work):
    first = side.run(job(os.getpid))
    with pytest.raises(Stopped) as stop:
        side.run(job(*work))
    assert (stop.type, side.failures) == (Stopped, 1)
    assert side.run(job(os.getpid)) != first


def test_a_hang_ends_at_the_deadline_even_while_the_job_is_being_sent(side):
    first = side.run(job(os.getpid))
    os.kill(first, signal.SIGSTOP)
    with pytest.raises(Stuck):
        side.run(job(len, bytes(4 << 20)), Deadline(1))
    assert has_ended(first)
    assert side.run(job(len, "ab")) == 2


def test_it_ends_when_idle(side, monkeypatch):
    monkeypatch.setattr("webmcp_proxy.side_process._IDLE_SECONDS", 0)
    pid = side.run(job(os.getpid))
    wait_until(lambda: not psutil.pid_exists(pid))


@pytest.mark.parametrize("ending", ["os.kill(pid, signal.SIGSTOP)", "os._exit(0)"])
def test_it_does_not_outlive_its_parent(ending):
    program = f"""
import os, signal
from webmcp_proxy.side_process import Job, SideProcess
pid = SideProcess().run(Job(os.getpid, 1 << 30, 1))
print(pid, flush=True)
{ending}
"""
    pid = int(subprocess.check_output([sys.executable, "-c", program]))
    wait_until(lambda: has_ended(pid))


def test_a_path_object_in_the_import_path_does_no_harm(side, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])
    assert side.run(job(len, "ab")) == 2


def test_a_job_whose_module_cannot_be_imported_is_not_blamed(side, monkeypatch, tmp_path):
    module = tmp_path / "being_replaced.py"
    module.write_text("def work(): return 1")
    monkeypatch.syspath_prepend(tmp_path)
    work = __import__("being_replaced").work
    module.rename(tmp_path / "away")
    with pytest.raises(CannotStart, match="being_replaced"):
        side.run(job(work))
    (tmp_path / "away").rename(module)
    assert side.run(job(work)) == 1
