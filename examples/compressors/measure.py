"""Compresses a random piece of Python's own source code, and measures the space saved and the time taken."""

import bz2
import lzma
import random
import sysconfig
import time
import zlib
from pathlib import Path

PIECE_BYTES = 32_000
SOURCE = b"".join(path.read_bytes() for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")))


def deflate(level, strategy=zlib.Z_DEFAULT_STRATEGY):
    def compress(piece):
        compressor = zlib.compressobj(level, strategy=strategy)
        return compressor.compress(piece) + compressor.flush()

    return compress


COMPRESSORS = {
    "zlib-huffman": deflate(6, zlib.Z_HUFFMAN_ONLY),
    "zlib-rle": deflate(6, zlib.Z_RLE),
    "zlib-2": deflate(2),
    "zlib-6": deflate(6),
    "zlib-9": deflate(9),
    "bz2": bz2.compress,
    "lzma": lambda piece: lzma.compress(piece, preset=4),
}


def timed(compress, piece):
    # Processor time leaves out the other programs of a busy machine. On Windows it ticks too slowly to use.
    clock = time.perf_counter if sysconfig.get_platform().startswith("win") else time.thread_time
    start = clock()
    size = len(compress(piece))
    return size, max(clock() - start, 1e-9)


def measure(ticket):
    start = random.randrange(len(SOURCE) - PIECE_BYTES)
    piece = SOURCE[start : start + PIECE_BYTES]
    # Time is a multiple of what zlib's default level takes on the same piece, so one limit suits every machine.
    # Whichever goes second finds the caches warm, so they go in random order.
    pair = {"candidate": COMPRESSORS[ticket.candidate], "default": COMPRESSORS["zlib-6"]}
    results = {role: timed(pair[role], piece) for role in random.sample(sorted(pair), 2)}
    size, seconds = results["candidate"]
    return {"saved": 1 - size / PIECE_BYTES, "time": seconds / results["default"][1]}
