"""A script that runs a command, prints its wall time, CPU time and peak memory, and exits as the command did.

On Linux a process starts with its parent's peak memory as its own. So commands are started from this bare
interpreter, which is smaller than either engine, and not from the harness. Keep its imports few.
"""

import os
import sys
import time


def main(command: list[str]) -> int:
    start = time.perf_counter()
    process = os.posix_spawn(command[0], command, os.environ)
    # The usage includes workers that the command waited for: CPU time as a sum, memory as that of the largest.
    _, status, usage = os.wait4(process, 0)
    wall = time.perf_counter() - start
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    # On a line of their own, after whatever the command printed.
    print(f"\n{wall} {usage.ru_utime + usage.ru_stime} {peak}", end="")
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
