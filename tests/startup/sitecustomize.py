"""For the hundreds of processes that the tests start, which end too soon to gain from collecting garbage."""

import atexit
import gc

gc.set_threshold(1_000_000)
atexit.register(gc.freeze)
