"""Whenever a save stops, the latest checkpoint loads and holds the values of one moment."""

import os
import random
import signal
import subprocess
import sys
import time

import pytest

import tinytf as tf

SCRIPT = """
import resource, signal, sys, tinytf as tf
folder, mode = sys.argv[1:]
a, b = tf.Variable(0, name="a"), tf.Variable(tf.zeros([50_000], tf.int32), name="b")
step, saver = [a.assign_add(1), b.assign_add(tf.ones_like(b))], tf.train.Saver(max_to_keep=1)
session = tf.Session()
session.run(tf.global_variables_initializer())
saver.save(session, folder + "/c")
print(flush=True)
if mode == "full":
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
while True:
    session.run(step)
    saver.save(session, folder + "/c", a if mode == "numbered" else None)
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def saved_step(folder):
    reader = tf.train.load_checkpoint(folder)
    assert (reader.get_tensor("b") == reader.get_tensor("a")).all()
    with tf.Graph().as_default():
        assert tf.train.import_meta_graph(tf.train.latest_checkpoint(folder) + ".meta")
    return reader.get_tensor("a")


@pytest.mark.parametrize("mode", ["overwriting", "numbered"])
def test_stopped_at_any_moment(tmp_path, mode):

    generator = random.Random(0)
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT, tmp_path, mode], stdout=subprocess.PIPE
    ) as child:
        try:
            child.stdout.readline()
            # A stopped process leaves the same files as a killed one, and can be stopped again.
            for _ in range(60):
                time.sleep(generator.uniform(0, 0.004))
                child.send_signal(signal.SIGSTOP)
                os.waitpid(child.pid, os.WUNTRACED)
                saved_step(tmp_path)
                child.send_signal(signal.SIGCONT)
        finally:
            child.kill()
    saved_step(tmp_path)


def test_out_of_space(tmp_path):
    done = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path, "full"], capture_output=True)
    assert b"File too large" in done.stderr
    assert saved_step(tmp_path) == 0
    assert not list(tmp_path.glob("*tempstate*"))
