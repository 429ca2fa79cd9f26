"""A prelude that keeps adding its worker's CPU time to the file that OWN_TIME names."""

import os
import threading
import time


def report() -> None:
    with open(os.environ["OWN_TIME"], "w") as file:
        while True:
            print(time.process_time(), file=file, flush=True)
            time.sleep(0.05)


threading.Thread(target=report, daemon=True).start()
