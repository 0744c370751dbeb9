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


def hex_colour(colour: str) -> str:
    """Return the `#rrggbb` code of a colour given as a palette name, or as six hex digits with or without the #."""
    return PALETTE.get(colour) or "#" + colour.removeprefix("#")


def mix(colour: str, other: str, share: float) -> str:
    """Blend two colours, with `share` (from 0 to 1) of the second, and return the `#rrggbb` code."""
    first, second = (ImageColor.getrgb(hex_colour(name)) for name in (colour, other))
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in zip(first, second, strict=True))


def points(*numbers: float) -> list[Point]:
    """Pair up x, y, x, y, ... into points."""
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def smoothed(path: Sequence[Point], closed: bool = False) -> list[Point]:
    """Smooth a path into a curve by cutting its corners (Chaikin's algorithm)."""
    for _ in range(3):
        corners = [*path, path[0]] if closed else path
        cut = []
        for (x0, y0), (x1, y1) in pairwise(corners):
            for share in (0.25, 0.75):
                cut.append((x0 + (x1 - x0) * share, y0 + (y1 - y0) * share))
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
        """Return a pen whose origin is at this point, and whose scale is multiplied by `scale`."""
        return Pen(self.canvas, *self._to_pixels(x, y), self.scale * scale, self.outlined)

    @property
    def flat(self) -> "Pen":
        """This pen, drawing without outlines."""
        return Pen(self.canvas, self.x, self.y, self.scale, outlined=False)

    def oval(self, colour: str, x: float, y: float, rx: float, ry: float | None = None) -> None:
        """Draw an ellipse with this centre and these radii, or a circle without `ry`."""
        ry = rx if ry is None else ry
        for fill, grow in self._layers(colour):
            corners = [self._to_pixels(x - rx - grow, y - ry - grow), self._to_pixels(x + rx + grow, y + ry + grow)]
            self.canvas.ellipse(corners, fill)

    def box(self, colour: str, x0: float, y0: float, x1: float, y1: float, radius: float = 0) -> None:
        """Draw a rectangle between two corners, rounded by `radius`."""
        radius = min(radius, (x1 - x0) / 2, (y1 - y0) / 2)
        for fill, grow in self._layers(colour):
            (left, top), (right, bottom) = self._to_pixels(x0 - grow, y0 - grow), self._to_pixels(x1 + grow, y1 + grow)
            corners = (round(left), round(top), round(right), round(bottom))
            self.canvas.rounded_rectangle(corners, int((radius + grow) * self.scale), fill)

    def poly(self, colour: str, *numbers: float) -> None:
        """Draw a filled polygon through the points x, y, x, y, ..."""
        self._fill_polygon(colour, points(*numbers))

    def blob(self, colour: str, *numbers: float) -> None:
        """Draw a filled shape with a smooth outline, from the corners x, y, x, y, ..."""
        self._fill_polygon(colour, smoothed(points(*numbers), closed=True))

    def line(self, colour: str, width: float, *numbers: float) -> None:
        """Draw straight lines through the points x, y, x, y, ..."""
        self._stroke(colour, width, points(*numbers))

    def curve(self, colour: str, width: float, *numbers: float) -> None:
        """Draw a smooth line along the points x, y, x, y, ..."""
        self._stroke(colour, width, smoothed(points(*numbers)))

    def tube(self, colour: str, width: float, *numbers: float) -> None:
        """Draw a thick, outlined curve, such as a limb, along the points x, y, x, y, ..."""
        path = smoothed(points(*numbers))
        for fill, grow in self._layers(colour):
            self._stroke(fill, width + 2 * grow, path)

    def _layers(self, colour: str) -> list[tuple[str, float]]:
        """Return the colour and extra size of each layer of a shape: the outline, if any, and then the fill."""
        fill = (hex_colour(colour), 0.0)
        return [(INK, OUTLINE), fill] if self.outlined else [fill]

    def _to_pixels(self, x: float, y: float) -> Point:
        return self.x + x * self.scale, self.y + y * self.scale

    def _fill_polygon(self, colour: str, path: list[Point]) -> None:
        if self.outlined:
            self._stroke(INK, 2 * OUTLINE, [*path, path[0]])
        self.canvas.polygon([self._to_pixels(*point) for point in path], hex_colour(colour))

    def _stroke(self, colour: str, width: float, path: list[Point]) -> None:
        """Draw a line along the path, with round ends and joints."""
        fill, half = hex_colour(colour), width * self.scale / 2
        pixels = [self._to_pixels(*point) for point in path]
        self.canvas.line(pixels, fill, max(1, round(2 * half)))
        if half > 1:  # round caps and joints
            for x, y in pixels:
                self.canvas.ellipse((x - half + 0.5, y - half + 0.5, x + half - 0.5, y + half - 0.5), fill)
