"""Every text's nearest others, in memory that does not grow with the square of their number."""

from concurrent.futures import ThreadPoolExecutor

import numkong
import numpy as np

from answerpick.candidates import Floats, Ints
from answerpick.progress import Progress, silent
from answerpick.runtime.network import CORES
from answerpick.search import vectors as quantised

_ROWS_AT_ONCE = 64
_FEWEST_BUCKETS = 512


def nearest(vectors: quantised.Bytes, count: int, progress: Progress = silent) -> tuple[Ints, Floats]:
    """The places of each vector's `count` nearest others, nearest first, and their cosines.

    Signs choose three times as many, and cosines order those.
    """
    total, count = len(vectors), min(count, len(vectors) - 1)
    wanted = min(3 * count + 1, total)
    buckets = max(_FEWEST_BUCKETS, 4 * wanted)
    signs, scales = quantised.signs(vectors - vectors.mean(axis=0, dtype=np.float32)), quantised.scales(vectors)
    packed = numkong.hammings_pack(np.resize(signs, (total + -total % buckets, signs.shape[1])), dtype="uint1")

    def search(start: int) -> tuple[Ints, Floats]:
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, total))
        distances = np.asarray(numkong.hammings_packed(signs[rows], packed))
        distances[:, total:] = 1 << 20
        # The nearest all lie in the buckets with the least minimums, and a minimum is far cheaper than a selection.
        grid, each = distances.reshape(len(rows), -1, buckets), np.arange(len(rows))[:, None]
        best = grid.min(axis=1).argpartition(wanted - 1, axis=1)[:, :wanted]
        chosen = grid[each, :, best].reshape(len(rows), -1).argpartition(wanted - 1, axis=1)[:, :wanted]
        places = best[each, chosen // grid.shape[1]] + chosen % grid.shape[1] * buckets
        cosines = (vectors[places].astype(np.float32) @ vectors[rows, :, None].astype(np.float32))[..., 0]
        cosines = np.where(places == rows[:, None], -np.inf, cosines * scales[places] * scales[rows, None])
        order = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
        return places[each, order], cosines[each, order]

    found = []
    with ThreadPoolExecutor(CORES) as pool:
        for result in pool.map(search, range(0, total, _ROWS_AT_ONCE)):
            found.append(result)
            progress("Searching", min(len(found) * _ROWS_AT_ONCE, total), total)
    places, cosines = zip(*found, strict=True)
    return np.concatenate(places), np.concatenate(cosines)
