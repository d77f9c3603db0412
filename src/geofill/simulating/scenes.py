"""Drawn views. Each sight has its own, so two pictures of one sight look alike and others do not."""

from colorsys import hls_to_rgb

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance

SIZE = (480, 360)
_WIDTH, _HEIGHT, _GROUND = 1200, 900, 700


def draw_scene(random: np.random.Generator) -> Image.Image:
    hue = float(random.choice([0.55, 0.58, 0.62, 0.08, 0.95]))
    shades = np.linspace(_colour(hue, 0.55, 0.6), _colour(hue + 0.04, 0.88, 0.7), _HEIGHT).astype(np.uint8)
    scene = Image.fromarray(shades[:, None]).resize((_WIDTH, _HEIGHT))
    pen = ImageDraw.Draw(scene)
    for depth in range(random.integers(0, 4)):
        ridge = 330 + 100 * depth + np.cumsum(random.normal(0, 45 - 10 * depth, 13))
        outline = [*zip(range(0, _WIDTH + 1, 100), ridge, strict=True), (_WIDTH, _HEIGHT), (0, _HEIGHT)]
        pen.polygon(outline, _colour(0.58 - 0.12 * depth, 0.6 - 0.1 * depth, 0.25))
    pen.rectangle((0, _GROUND, _WIDTH, _HEIGHT), _colour(float(random.choice([0.1, 0.27, 0.55])), 0.45, 0.3))
    shapes = random.choice(len(_SHAPES), 2)
    hue, left = random.random(), random.uniform(-60, 80)
    while left < _WIDTH:
        width, height = random.uniform(110, 330), random.uniform(160, 520)
        _SHAPES[random.choice(shapes)](pen, left, width, _GROUND - height, hue + random.normal(0, 0.06))
        left += width * random.uniform(0.9, 1.4)
    return scene


def photograph(scene: Image.Image, random: np.random.Generator) -> Image.Image:
    """The scene from a slightly different spot, in a slightly different light."""
    zoom = random.uniform(0.72, 0.95)
    left, top = random.uniform(0, 1 - zoom) * _WIDTH, random.uniform(0.4, 1) * (1 - zoom) * _HEIGHT
    view = scene.resize(SIZE, box=(left, top, left + zoom * _WIDTH, top + zoom * _HEIGHT))
    return ImageEnhance.Brightness(view).enhance(random.uniform(0.9, 1.1))


def _house(pen: ImageDraw.ImageDraw, left: float, width: float, top: float, hue: float) -> None:
    pen.rectangle((left, top, left + width, _GROUND), _colour(hue, 0.72, 0.5))
    pen.polygon([(left - 12, top), (left + width / 2, top - width / 3), (left + width + 12, top)], (150, 72, 56))
    for x in np.arange(left + 20, left + width - 35, 52):
        for y in np.arange(top + 25, _GROUND - 60, 75):
            pen.rectangle((x, y, x + 26, y + 42), _colour(hue + 0.5, 0.27, 0.3))


def _dome(pen: ImageDraw.ImageDraw, left: float, width: float, top: float, hue: float) -> None:
    pen.pieslice((left, top - width / 2, left + width, top + width / 2), 180, 360, _colour(hue, 0.45, 0.45))
    pen.rectangle((left, top, left + width, _GROUND), (92, 84, 80))
    for x in np.linspace(left, left + width - 18, 5):
        pen.rectangle((x, top, x + 18, _GROUND), (236, 228, 212))


def _tree(pen: ImageDraw.ImageDraw, left: float, width: float, top: float, hue: float) -> None:
    pen.rectangle((left + width * 0.45, top, left + width * 0.55, _GROUND + 20), (96, 68, 48))
    for step in range(3):
        x, y = left + step * width / 5, top - width / 3 + step % 2 * -width / 5
        pen.ellipse((x, y, x + width * 0.6, y + width * 0.7), _colour(hue % 1 * 0.35, 0.33 + 0.05 * step, 0.5))


def _arch(pen: ImageDraw.ImageDraw, left: float, width: float, top: float, hue: float) -> None:
    pen.arc((left, top, left + width, 2 * _GROUND - top), 180, 360, _colour(hue, 0.42, 0.55), 30)
    pen.rectangle((left - 40, top - 20, left + width + 40, top + 6), _colour(hue, 0.3, 0.4))


def _sail(pen: ImageDraw.ImageDraw, left: float, width: float, top: float, hue: float) -> None:
    middle, deck = left + width / 2, _GROUND + 30
    pen.polygon([(middle, top), (left, deck), (middle, deck)], (248, 246, 240))
    pen.polygon([(middle + 8, top + 50), (left + width, deck), (middle + 8, deck)], _colour(hue, 0.55, 0.7))
    pen.chord((left, deck - 30, left + width, deck + 55), 0, 180, _colour(hue + 0.5, 0.25, 0.4))


_SHAPES = (_house, _house, _dome, _tree, _arch, _sail)


def _colour(hue: float, lightness: float, saturation: float) -> tuple[int, int, int]:
    red, green, blue = (round(255 * part) for part in hls_to_rgb(hue % 1, lightness, saturation))
    return red, green, blue
