"""What a pointer knows about the memory that it points into."""


class Claim:
    """A pointer's owner where the bounds are known: its offset runs from 0 to `nbytes`."""

    __slots__ = ("held", "nbytes", "unified", "writable")

    def __init__(
        self, held: object, nbytes: int, *, unified: bool = False, writable: bool = True
    ) -> None:
        # What keeps the memory alive, or None once it is freed.
        self.held = held
        self.nbytes = nbytes
        # Whether the host can reach this device memory at its address.
        self.unified = unified
        self.writable = writable

    def copy(self, *others: object) -> "Claim":
        """Return a claim that keeps `others` alive too, and that freeing this one leaves valid."""
        if self.held is None:
            raise ValueError("this pointer's memory has been freed")
        return Claim(
            (self.held, *others), self.nbytes, unified=self.unified, writable=self.writable
        )

    def check(self, offset: int, nbytes: int) -> None:
        if offset < 0 or offset + nbytes > self.nbytes:
            raise ValueError(
                f"{nbytes:,} bytes at offset {offset:,} do not fit in the {self.nbytes:,} "
                "that this pointer came from"
            )
