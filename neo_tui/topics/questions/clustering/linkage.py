"""Average-linkage clustering with cannot-link pairs, without an n-by-n matrix of floats.

For unit vectors, the mean cosine between two clusters is the dot product of their means. And a merge never
brings a cluster closer to a third, so all pairs that are each other's nearest can merge in one round, and a
cluster with nobody in reach is done for good. The result is the one that merging pair by pair would give.
"""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

_BLOCK_CELLS = 8_000_000


def cluster(vectors: Vectors, apart: NDArray[np.uint8], threshold: float) -> NDArray[np.intp]:
    """Each row's label, which is the first row of its cluster. `apart` is from `guard.conflicts`."""
    size = len(vectors)
    means, apart = vectors.copy(), apart.copy()
    members = np.ones(size, dtype=np.float32)
    labels = np.arange(size)
    nearest = np.full(size, -1)
    closeness = np.zeros(size, dtype=np.float32)
    active = unsure = np.arange(size)
    while len(active) > 1:
        _find_nearest(means, apart, active, unsure, nearest, closeness)
        active = active[closeness[active] >= threshold]
        if len(active) < 2:
            break
        kept = active[(nearest[nearest[active]] == active) & (active < nearest[active])]
        kept = kept[np.isin(nearest[kept], active)]
        if not len(kept):
            # Rounding can make nearest neighbours chase each other in a ring; the closest pair breaks it.
            first = active[closeness[active].argmax()]
            kept = np.array([min(first, nearest[first])])
            nearest[kept] = max(first, nearest[first])
        gone = nearest[kept]

        total = members[kept] + members[gone]
        means[kept] = (means[kept] * members[kept, None] + means[gone] * members[gone, None]) / total[:, None]
        members[kept] = total
        _inherit_conflicts(apart, kept, gone)
        renamed = np.arange(size)
        renamed[gone] = kept
        labels = renamed[labels]

        active = np.union1d(np.setdiff1d(active, gone), kept)
        unchanged = np.setdiff1d(active, kept)
        unsure = np.union1d(kept, unchanged[~np.isin(nearest[unchanged], unchanged)])
    return labels


def _find_nearest(
    means: Vectors,
    apart: NDArray[np.uint8],
    active: NDArray[np.intp],
    unsure: NDArray[np.intp],
    nearest: NDArray[np.intp],
    closeness: NDArray[np.float32],
) -> None:
    candidates = means[active].T
    step = max(1, _BLOCK_CELLS // len(means))
    for first in range(0, len(unsure), step):
        rows = unsure[first : first + step]
        cosines = means[rows] @ candidates
        np.copyto(cosines, -1, where=np.unpackbits(apart[rows], axis=1).view(bool).take(active, axis=1))
        cosines[np.arange(len(rows)), np.searchsorted(active, rows)] = -1
        nearest[rows] = active[cosines.argmax(axis=1)]
        closeness[rows] = cosines.max(axis=1)


def _inherit_conflicts(apart: NDArray[np.uint8], kept: NDArray[np.intp], gone: NDArray[np.intp]) -> None:
    """Whatever had to stay apart from either half must stay apart from the whole."""
    apart[kept] |= apart[gone]
    for into, out_of in zip(kept.tolist(), gone.tolist(), strict=True):
        apart[:, into // 8] |= ((apart[:, out_of // 8] >> (7 - out_of % 8)) & 1) << (7 - into % 8)
