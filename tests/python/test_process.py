"""The package as a guest in a long-lived process: threads, Ctrl-C and memory."""

import logging
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import volmatch
from conftest import Sliced, assert_same_bytes


def test_two_threads_register_at_once(pair, result):
    # Neither gets past its first report until the other has reached its own.
    meeting = threading.Barrier(2, timeout=120)

    def register(volumes):
        shares = []
        found = volmatch.register(
            *volumes, progress=lambda share: shares.append(share if shares else meeting.wait() * 0)
        )
        assert shares == sorted(shares) and shares[-1] == 1
        return found

    with ThreadPoolExecutor(2) as threads:
        forward, backward = threads.map(register, [pair, [Sliced(pair[1]), pair[0]]])
    assert_same_bytes(forward.field, result.field)
    assert_same_bytes(backward.field, volmatch.register(pair[1], pair[0]).field)


def test_ctrl_c_stops_a_call_and_the_next_one_works(pair, result):
    shares = []

    def interrupt_once(share):
        if not shares:
            os.kill(os.getpid(), signal.SIGINT)
        shares.append(share)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        volmatch.match(*pair, template=21, search=21, kernel="block", progress=interrupt_once)
    signal.signal(signal.SIGINT, previous)
    assert shares[-1] < 0.5
    assert_same_bytes(volmatch.register(*pair).field, result.field)


def test_the_interpreter_ends_in_peace_while_a_daemon_thread_computes():
    script = """if True:
        import threading, numpy, volmatch
        begun, noise = threading.Event(), numpy.random.default_rng(0).random((32, 32, 32))
        keywords = {"template": 21, "search": 21, "kernel": "block", "progress": lambda share: begun.set()}
        threading.Thread(target=volmatch.match, args=(noise, noise), kwargs=keywords, daemon=True).start()
        begun.wait()
    """
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_registers_after_its_parent_has(pair, result, method):
    with multiprocessing.get_context(method).Pool(2) as pool:
        for found in pool.starmap_async(volmatch.register, [pair, pair]).get(120):
            assert_same_bytes(found.field, result.field)
    assert_same_bytes(volmatch.register(*pair).field, result.field)


def threads_after_a_call(pair):
    volmatch.register(*pair, device="cpu", threads=2)
    return len(os.listdir("/proc/self/task"))


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is one core")
def test_a_forked_child_computes_on_threads_of_its_own(pair):
    threads_after_a_call(pair)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(threads_after_a_call, [pair]).get(120) > 1


def test_children_that_are_forked_during_calls_work_and_exit(pair):
    np.save("pair.npy", pair)
    script = """if True:
        import os, signal, sys, threading, numpy, volmatch
        pair, done, fields = numpy.load("pair.npy"), threading.Event(), []
        register = lambda: volmatch.register(*pair, model="rigid", device="cpu").field
        expected = register()
        def keep_registering():
            while not done.is_set():
                fields.append(register())
        threading.Thread(target=keep_registering, daemon=True).start()
        for _ in range(5):
            if not (child := os.fork()):
                signal.alarm(60)
                sys.exit(not numpy.array_equal(register(), expected))
            assert os.waitpid(child, 0)[1] == 0
        done.set()
        assert fields and all(numpy.array_equal(field, expected) for field in fields)
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_device_is_started_once_until_it_is_released(pair, caplog):
    with caplog.at_level(logging.INFO, "volmatch"):
        for _ in range(2):
            volmatch.release_memory()
            for _ in range(3):
                volmatch.match(*pair, search=1)
    assert caplog.text.count("Using ") == 2


def test_memory_is_flat_over_1000_calls(pair):
    fixed = pair[0][:6, :6, :6].astype("f8")
    moving = fixed + np.random.default_rng(0).random(fixed.shape)

    def resident_after(calls):
        for _ in range(calls):
            # A leak of any input or result would exceed the allowance.
            result = volmatch.register(fixed.copy(), Sliced(moving.copy()))
            assert result.matched and result.warp(moving.copy()).shape == fixed.shape
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    warm = resident_after(100)
    assert resident_after(1000) - warm < 1000 * 1500
