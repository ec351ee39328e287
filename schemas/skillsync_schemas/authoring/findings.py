"""Something an author should know about a package that can still be published."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    rule: str
    file: str
    line: int | None
    message: str
    fix: str | None = None
    repaired: bool = False
    """Whether the published copy is already mended."""

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        fix = f"; {self.fix}" if self.fix else ""
        return f"{place}: {self.message}{fix}" + " (mended in the published copy)" * self.repaired
