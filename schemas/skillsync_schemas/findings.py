"""Something an author should know about a package that can still be published."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    rule: str
    file: str
    """Empty if it is about the whole package."""
    line: int | None
    message: str
    fix: str | None = None
    repaired: bool = False
    """Whether the published copy is already mended."""
    blocking: bool = False
    """Whether it stops a publish until a reviewer clears it."""
    fingerprint: str | None = None
    """Tells a blocking finding in a later version, so that it needs clearing only once."""
    scanner: str | None = None
    """The name of the outside scanner that reported it."""

    @property
    def is_failed_scan(self) -> bool:
        """Whether it only says that the outside scanner gave no result."""
        return self.blocking and bool(self.scanner) and not self.fingerprint

    @property
    def text(self) -> str:
        """All that it says, without its place."""
        source = f"{self.scanner}: " if self.scanner else ""
        fix = f"; {self.fix}" if self.fix else ""
        return f"{source}{self.message}{fix}" + " (repaired in the published copy)" * self.repaired

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.text}" if place else self.text
