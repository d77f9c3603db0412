"""CEDD (Chatzichristofis and Boutalis, 2008), value for value as LIRE computes it: 6 textures times 24 colours.

Rounding decides on which side of a whole number a flat block lands, so the order of the arithmetic must stay as it is.
"""

import numpy as np
from numpy.typing import NDArray

from geofill.core.arrays import Floats, Matrix
from geofill.describing.cedd_tables import DULL_VIVID, HUES, LEVELS, LOW_HIGH, LOW_MID_HIGH
from geofill.runtime.compiled import compiled

Pixels = NDArray[np.uint8]

_WEAKEST_EDGE = 14
_EDGE_SHARES = (0.68, 0.98, 0.98, 0.98, 0.98)
_WHITE, _GREY, _BLACK, _FIRST_HUE = 0, 1, 2, 3


def cedd(rgb: Pixels) -> Matrix:
    """144 whole numbers from 0 to 7. An image that is one pixel wide or high has no blocks, and gives zeros."""
    height, width = rgb.shape[:2]
    if min(height, width) < 2:
        return np.zeros(144, np.float32)
    blocks = 40 if min(height, width) >= 80 else 20
    down, across = (blocks, blocks) if min(height, width) >= 40 else (height // 2, width // 2)
    # Numba compiles again for a read-only array, so every image is made one.
    lines = np.ascontiguousarray(rgb).reshape(height, -1)
    lines.flags.writeable = False
    bins = _histogram(lines, down, across, height // (2 * down), width // (2 * across))
    return np.asarray(np.abs((bins / bins.sum())[..., None] - LEVELS[:, None]).argmin(axis=-1).ravel(), np.float32)


@compiled()
def _histogram(lines: Pixels, down: int, across: int, half_height: int, half_width: int) -> Floats:
    bins, colours = np.zeros((6, 24)), np.empty(24)
    area = 4 * half_height * half_width
    for top in range(0, 2 * half_height * down, 2 * half_height):
        sums = _quarter_sums(lines[top : top + 2 * half_height], 2 * across, half_width)
        for left in range(0, 2 * across, 2):
            a, b, c, d = sums[0, left], sums[0, left + 1], sums[1, left], sums[1, left + 1]
            red = int(a[1] + b[1] + c[1] + d[1]) // area
            green = int(a[2] + b[2] + c[2] + d[2]) // area
            blue = int(a[3] + b[3] + c[3] + d[3]) // area
            _find_colours(colours, red, green, blue)
            scale = 4 / area
            textures = _textures(int(a[0] * scale), int(b[0] * scale), int(c[0] * scale), int(d[0] * scale))
            for texture in range(6):
                if textures >> texture & 1:
                    for colour in range(24):
                        bins[texture, colour] += colours[colour]
    return bins


@compiled()
def _quarter_sums(lines: Pixels, quarters: int, width: int) -> Floats:
    """Brightness, red, green and blue, added up over each quarter of one row of blocks."""
    sums = np.zeros((2, quarters, 4))
    for y in range(len(lines)):
        line, half = lines[y], 2 * y // len(lines)
        for quarter in range(quarters):
            brightness, reds, greens, blues = sums[half, quarter, 0], 0, 0, 0
            for x in range(quarter * width, (quarter + 1) * width):
                red, green, blue = line[3 * x], line[3 * x + 1], line[3 * x + 2]
                brightness += (0.114 * blue + 0.587 * green) + 0.299 * red
                reds, greens, blues = reds + red, greens + green, blues + blue
            sums[half, quarter, 0] = brightness
            sums[half, quarter, 1] += reds
            sums[half, quarter, 2] += greens
            sums[half, quarter, 3] += blues
    return sums


@compiled()
def _textures(a: int, b: int, c: int, d: int) -> int:
    """One bit for each class that a block is in, from the brightness of its quarters."""
    root = np.sqrt(2.0)
    responses = (
        abs(2.0 * (a - b - c + d)),
        abs(float(a + b - c - d)),
        abs(float(a - b + c - d)),
        abs(root * a - root * d),
        abs(root * b - root * c),
    )
    strongest = max(responses)
    if strongest < _WEAKEST_EDGE:
        return 1
    classes = 0
    for edge in range(5):
        if responses[edge] / strongest > _EDGE_SHARES[edge]:
            classes |= 2 << edge
    return classes


@compiled()
def _find_colours(colours: Floats, red: int, green: int, blue: int) -> None:
    """Fills `colours` with how far a mean colour is white, grey, black, and each of seven hues in three shades."""
    hue, saturation, value = _hsv(red, green, blue)
    dull, vivid = DULL_VIVID[saturation, 0], DULL_VIVID[saturation, 1]
    low, mid, high = LOW_MID_HIGH[value, 0], LOW_MID_HIGH[value, 1], LOW_MID_HIGH[value, 2]
    pale, deep, dim, bright = LOW_HIGH[saturation, 0], LOW_HIGH[saturation, 1], LOW_HIGH[value, 0], LOW_HIGH[value, 1]
    shades = (min(pale, bright), min(deep, bright), min(pale, dim) + min(deep, dim))
    colours[:] = 0
    for named in range(8):
        member = HUES[hue, named]
        if member > 0:
            colours[_WHITE] += min(member, dull, high)
            colours[_GREY] += min(member, dull, mid)
            colours[_BLACK] += min(member, dull, low) + min(member, vivid, low)
            strength = min(member, vivid, mid) + min(member, vivid, high)
            for shade in range(3):
                colours[_FIRST_HUE + 3 * (named % 7) + shade] += strength * shades[shade]


@compiled()
def _hsv(red: int, green: int, blue: int) -> tuple[int, int, int]:
    most, least = max(red, green, blue), min(red, green, blue)
    if most == least:
        return 0, 0, most
    # LIRE's offsets are one less than the textbook's.
    if red == most:
        offset, lean = (0 if green >= blue else 359), green - blue
    elif green == most:
        offset, lean = 119, blue - red
    else:
        offset, lean = 239, red - green
    return int(offset + 60 * lean / (most - least)), int(255 - 255 * (least / most)), most
