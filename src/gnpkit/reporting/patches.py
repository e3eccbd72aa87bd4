"""Many pictures in little space: each is the few square patches in which it differs from the one before."""

import io
from base64 import b64encode

import numpy as np
from PIL import Image

from gnpkit.arrays import Array

SIDE = 16
_SHEET_COLUMNS = 128
_WIDEST = 640
_MOST_BYTES = 1_100_000


class PatchSheet:
    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}
        self._last: Array | None = None
        self.size = (0, 0)

    def __len__(self) -> int:
        return len(self._numbers)

    def cut(self) -> None:
        """The next picture owes nothing to those before it."""
        self._last = None

    def add(self, picture: Array) -> list[int]:
        """For each patch that changed: its place in reading order, then its number on the sheet."""
        if self.size == (0, 0):
            factor = min(1, _WIDEST / max(picture.shape[:2]))
            self.size = (max(1, round(picture.shape[1] * factor)), max(1, round(picture.shape[0] * factor)))
        if picture.shape[1::-1] != self.size:
            picture = np.asarray(Image.fromarray(picture).resize(self.size, Image.Resampling.BOX))
        width, height = self.size
        padded = np.zeros((height + -height % SIDE, 3 * (width + -width % SIDE)), np.uint8)
        padded[:height, : 3 * width] = picture.reshape(height, -1)
        grid = padded.view(np.uint64).reshape(len(padded) // SIDE, SIDE, -1, 3 * SIDE // 8).swapaxes(1, 2)
        patches = grid.reshape(grid.shape[0] * grid.shape[1], -1)
        changed = np.ones(len(patches), bool) if self._last is None else (patches != self._last).any(axis=1)
        self._last, changes = patches, []
        for place in np.flatnonzero(changed).tolist():
            changes += [place, self._numbers.setdefault(patches[place].tobytes(), len(self._numbers))]
        return changes

    def as_json(self) -> dict[str, object] | None:
        if not self._numbers:
            return None
        rows = -(-len(self) // _SHEET_COLUMNS)
        pixels = np.frombuffer(b"".join(self._numbers).ljust(rows * _SHEET_COLUMNS * 3 * SIDE**2), np.uint8)
        sheet = pixels.reshape(rows, _SHEET_COLUMNS, SIDE, SIDE, 3).swapaxes(1, 2).reshape(rows * SIDE, -1, 3)
        for form, options in (("png", {}), ("jpeg", {"quality": 75}), ("jpeg", {"quality": 30})):
            file = io.BytesIO()
            Image.fromarray(sheet).save(file, form, **options)
            if file.tell() <= _MOST_BYTES:
                break
        source = f"data:image/{form};base64,{b64encode(file.getvalue()).decode()}"
        return {"source": source, "side": SIDE, "size": self.size}
