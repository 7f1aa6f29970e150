"""Settings for a process that does nothing but run a stream."""

import gc


def tune_memory() -> None:
    # Records hold no cycles, so looking for them often is wasted.
    gc.freeze()
    gc.set_threshold(100_000)
    # Once glibc has seen a buffer this large freed, it keeps smaller ones for reuse and stops handing them back
    # to the kernel. Faulting each block's pages in afresh would cost a tenth of the run. No page is touched here.
    bytes(8 * 1024 * 1024)
