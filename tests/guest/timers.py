# SPDX-License-Identifier: GPL-2.0-or-later
"""Threads work until a timer ends them, and print how far each has come."""

import os
import sys
import threading
import time


def work(name):
    while not ended.is_set():
        steps[name] = steps.get(name, 0) + 1
        if not steps[name] % 1000:
            time.sleep(0.001)


steps = {}
ended = threading.Event()
sys.setswitchinterval(0.0005)
threads = [threading.Timer(0.02, ended.set),
           *(threading.Thread(target=work, args=name) for name in 'abc')]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(steps, time.time(), os.urandom(4), os.listdir())
