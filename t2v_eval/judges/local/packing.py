"""Packs many token rows into one sequence, in which a prefix that rows share appears once."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Packed:
    tokens: torch.Tensor  # the first row whole, then what each other row adds
    positions: torch.Tensor  # each token's place in its own row
    sees: torch.Tensor  # whether one token may attend to another: only to those before it in its own row
    ends: torch.Tensor  # where each row's last token is


def pack(rows: Sequence[Sequence[int]]) -> Packed:
    places: dict[tuple[int, int], int] = {}  # (place of the token before, token) -> place
    ends = []
    for row in rows:
        place = -1
        for token in row:
            place = places.setdefault((place, token), len(places))
        ends.append(place)
    sees = torch.eye(len(places), dtype=torch.bool)
    for (before, _), place in places.items():
        if before >= 0:
            sees[place] |= sees[before]
    return Packed(torch.tensor([token for _, token in places]), sees.sum(1) - 1, sees, torch.tensor(ends))
