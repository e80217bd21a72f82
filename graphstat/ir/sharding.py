"""How XLA spreads a tensor over devices."""

from typing import NamedTuple

from graphstat.ir.shape import Dims


class Sharding(NamedTuple):
    text: str
    """As XLA or Shardy prints it, such as `{devices=[2,1]0,1}`."""
    tiles: tuple[int, ...] | None = None
    """Into how many parts each axis is cut. None if every device that has the tensor has all of it."""
    elements: tuple["Sharding", ...] | None = None
    """Of a tuple: one for each of its tensors."""
    is_understood: bool = True
    """It isn't if it has an unknown form, or names a mesh that the file lacks."""
    devices: int = 1
    """How many it names."""
    manual_devices: int | None = 1
    """Among how many the program itself has divided the tensor. None for all that there are."""

    def of_output(self, port: int) -> "Sharding | None":
        if self.elements is None:
            return self
        return self.elements[port] if port < len(self.elements) else None

    def fits(self, shape: Dims) -> bool:
        return shape is None or self.tiles is None or len(self.tiles) == len(shape)

    def shard_shape(self, shape: Dims) -> Dims:
        """Uneven parts are padded to the largest."""
        if not (self.is_understood and self.fits(shape)):
            return None
        if self.tiles is None or shape is None:
            return shape
        return tuple(size and -(-size // parts) for size, parts in zip(shape, self.tiles, strict=True))

    def uneven_axes(self, shape: Dims) -> list[int]:
        pairs = zip(shape or (), self.tiles or (), strict=False)
        return [axis for axis, (size, parts) in enumerate(pairs) if size and size % parts]
