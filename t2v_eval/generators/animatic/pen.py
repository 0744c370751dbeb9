"""Draws outlined shapes on a Pillow image, in shifted and scaled coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from PIL import ImageColor, ImageDraw

Point = tuple[float, float]

INK = "#3a2c2e"
OUTLINE = 2.4
PALETTE = {
    "red": "#de3b36",
    "blue": "#2f6fd6",
    "green": "#3aa04e",
    "yellow": "#f8d230",
    "purple": "#8548bd",
    "orange": "#f68a22",
    "pink": "#f78fbb",
    "white": "#fcfcf8",
    "black": "#2b2b31",
    "brown": "#8a5a35",
    "grey": "#a4a9b0",
    "gold": "#e8b53a",
    "silver": "#cfd6dd",
    "wood": "#cf9a5f",
    "cream": "#f8ecd0",
    "glass": "#cfeaf3",
    "leaf": "#5cb548",
    "hollow": "#4b3a35",
    "ink": INK,
}


def paint(colour: str) -> str:
    """The `#rrggbb` code of a colour given as a palette name, or as six hex digits with or without the #."""
    return PALETTE.get(colour) or "#" + colour.removeprefix("#")


def mix(colour: str, other: str, share: float) -> str:
    first, second = (ImageColor.getrgb(paint(name)) for name in (colour, other))
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in zip(first, second, strict=True))


def points(*numbers: float) -> list[Point]:
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def rounded(path: Sequence[Point], closed: bool = False) -> list[Point]:
    """The path smoothed into a curve by cutting its corners (Chaikin's algorithm)."""
    for _ in range(3):
        cut = [
            (x0 + (x1 - x0) * share, y0 + (y1 - y0) * share)
            for (x0, y0), (x1, y1) in pairwise([*path, path[0]] if closed else path)
            for share in (0.25, 0.75)
        ]
        path = cut if closed else [path[0], *cut[1:-1], path[-1]]
    return list(path)


@dataclass(frozen=True)
class Pen:
    """Draws shapes at a scale, relative to an origin. `x` and `y` are the origin in pixels; y grows downwards."""

    canvas: ImageDraw.ImageDraw
    x: float
    y: float
    scale: float
    outlined: bool = True

    def at(self, x: float, y: float, scale: float = 1) -> "Pen":
        return Pen(self.canvas, *self._pixel(x, y), self.scale * scale, self.outlined)

    @property
    def flat(self) -> "Pen":
        return Pen(self.canvas, self.x, self.y, self.scale, outlined=False)

    def oval(self, colour: str, x: float, y: float, rx: float, ry: float | None = None) -> None:
        ry = rx if ry is None else ry
        for fill, grow in self._layers(colour):
            corners = [self._pixel(x - rx - grow, y - ry - grow), self._pixel(x + rx + grow, y + ry + grow)]
            self.canvas.ellipse(corners, fill)

    def box(self, colour: str, x0: float, y0: float, x1: float, y1: float, radius: float = 0) -> None:
        radius = min(radius, (x1 - x0) / 2, (y1 - y0) / 2)
        for fill, grow in self._layers(colour):
            (left, top), (right, bottom) = self._pixel(x0 - grow, y0 - grow), self._pixel(x1 + grow, y1 + grow)
            corners = (round(left), round(top), round(right), round(bottom))
            self.canvas.rounded_rectangle(corners, int((radius + grow) * self.scale), fill)

    def poly(self, colour: str, *numbers: float) -> None:
        self._shape(colour, points(*numbers))

    def blob(self, colour: str, *numbers: float) -> None:
        self._shape(colour, rounded(points(*numbers), closed=True))

    def line(self, colour: str, width: float, *numbers: float) -> None:
        self._stroke(colour, width, points(*numbers))

    def curve(self, colour: str, width: float, *numbers: float) -> None:
        self._stroke(colour, width, rounded(points(*numbers)))

    def tube(self, colour: str, width: float, *numbers: float) -> None:
        """An outlined curve."""
        path = rounded(points(*numbers))
        for fill, grow in self._layers(colour):
            self._stroke(fill, width + 2 * grow, path)

    def _layers(self, colour: str) -> list[tuple[str, float]]:
        fill = (paint(colour), 0.0)
        return [(INK, OUTLINE), fill] if self.outlined else [fill]

    def _pixel(self, x: float, y: float) -> Point:
        return self.x + x * self.scale, self.y + y * self.scale

    def _shape(self, colour: str, path: list[Point]) -> None:
        if self.outlined:
            self._stroke(INK, 2 * OUTLINE, [*path, path[0]])
        self.canvas.polygon([self._pixel(*point) for point in path], paint(colour))

    def _stroke(self, colour: str, width: float, path: list[Point]) -> None:
        fill, half = paint(colour), width * self.scale / 2
        pixels = [self._pixel(*point) for point in path]
        self.canvas.line(pixels, fill, max(1, round(2 * half)))
        if half > 1:  # round caps and joints
            for x, y in pixels:
                self.canvas.ellipse((x - half + 0.5, y - half + 0.5, x + half - 0.5, y + half - 0.5), fill)
