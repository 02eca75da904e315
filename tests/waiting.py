"""Waiting for a condition, and for other processes."""

import time

import psutil


def wait_until(condition, seconds=50):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def pid_in(path):
    wait_until(lambda: path.exists() and path.read_text().strip())
    return int(path.read_text())


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
