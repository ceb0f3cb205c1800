"""The tests start Python a thousand times. Those processes are too short-lived to gain from collecting garbage."""

import atexit
import gc

gc.set_threshold(1_000_000)
atexit.register(gc.freeze)
