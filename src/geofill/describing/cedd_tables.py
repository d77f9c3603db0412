"""CEDD's constants, with LIRE's values: the fuzzy colour sets, as look-up tables, and the quantiser's levels."""

import numpy as np

from geofill.core.arrays import Floats


def _memberships(values: int, *trapezoids: tuple[int, int, int, int]) -> Floats:
    """How far each whole number below `values` belongs to each set."""
    table = np.zeros((values, len(trapezoids)))
    for column, (start, top, top_end, end) in enumerate(trapezoids):
        table[start:top, column] = np.arange(top - start) / (top - start)
        table[top : top_end + 1, column] = 1
        table[top_end + 1 : end + 1, column] = 1 - np.arange(1, end - top_end + 1) / (end - top_end)
    return table


HUES = _memberships(
    361,
    (0, 0, 5, 10),  # red
    (5, 10, 35, 50),  # orange
    (35, 50, 70, 85),  # yellow
    (70, 85, 150, 165),  # green
    (150, 165, 195, 205),  # cyan
    (195, 205, 265, 280),  # blue
    (265, 280, 315, 330),  # magenta
    (315, 330, 360, 360),  # red again
)
DULL_VIVID = _memberships(256, (0, 0, 10, 75), (10, 75, 255, 255))
LOW_MID_HIGH = _memberships(256, (0, 0, 10, 75), (10, 75, 180, 220), (180, 220, 255, 255))
LOW_HIGH = _memberships(256, (0, 0, 68, 188), (68, 188, 255, 255))

# fmt: off
_NO_EDGE = (180.19686541079636, 23730.024499150866, 61457.152912541605, 113918.55437576842,
            179122.46400035513, 260980.3325940354, 341795.93301552488, 554729.98648386425)
_UNDIRECTED = (209.25176965926232, 22490.5872862417345, 60250.8935141849988, 120705.788057580583,
               181128.08709063051, 234132.081356900555, 325660.617733105708, 520702.175858657472)
_STRAIGHT = (405.4642173212585, 4877.9763319071481, 10882.170090625908, 18167.239081219657,
             27043.385568785292, 38129.413201299016, 52675.221316293857, 79555.402607004813)
_DIAGONAL = (968.88475977695578, 10725.159033657819, 24161.205360376698, 41555.917344385321,
             62895.628446402261, 93066.271379694881, 136976.13317822068, 262897.86056221306)
# fmt: on
LEVELS = np.array([_NO_EDGE, _UNDIRECTED, _STRAIGHT, _STRAIGHT, _DIAGONAL, _DIAGONAL]) / 1_000_000
"""Eight for each texture class."""
