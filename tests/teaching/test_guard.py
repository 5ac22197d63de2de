"""The watchdog reads the stacks of threads that are running. A mistake there can end the kernel."""

import subprocess
import sys

# Collections are frequent here, and each one lets the other thread run.
PROGRAM = """
import gc, random, threading, time
from vfa_lib.teaching.guard import _stacks

def narrow(n):
    narrow(n - 1) if n else time.sleep(0)

def wide(n, a=(1,), b=(2,), c=(3,), d=(4,), e=(5,), f=(6,)):
    wide(n - 1) if n else time.sleep(0)

def work():
    while not done:
        narrow(rng.randrange(40))
        wide(rng.randrange(40))

done, rng, main = False, random.Random(0), threading.get_ident()
gc.callbacks.append(lambda *_: threading.get_ident() == main and time.sleep(1e-4))
(worker := threading.Thread(target=work, daemon=True)).start()
for _ in range(4000):
    time.sleep(1e-5)
    gc.set_threshold(rng.randrange(1, 30))
    assert _stacks()[worker.ident][-1].f_code.co_name == "_bootstrap"
done = True
worker.join()
print(gc.isenabled())
"""


def test_a_collection_cannot_free_a_frame_while_it_is_read():
    said = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True, timeout=100)
    assert said.strip() == "True"
