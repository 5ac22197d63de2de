"""The result of judging one answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from vfa_lib.teaching.mistakes import Mistake

Status = Literal["passed", "not attempted", "wrong", "error", "stopped", "missing"]


@dataclass(frozen=True)
class Verdict:
    """How an answer did, with any known `mistakes` that were recognised in it."""

    status: Status
    detail: str = ""
    mistakes: Sequence[Mistake] = ()

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def mistake(self) -> str | None:
        """The keys of the mistakes, with spaces between."""
        return " ".join(sorted(mistake.key for mistake in self.mistakes)) or None

    @property
    def message(self) -> str:
        named = " It also looks like ".join(f"{m.label}. {m.explanation}" for m in self.mistakes)
        return f"This looks like {named}\n{self.detail}".strip() if named else self.detail


NOT_ATTEMPTED = Verdict("not attempted", "Not attempted yet.")


class Wrong(Exception):
    """Raised by whatever finds fault with a result, in words for the student.

    `mistake` is the key of the cause, if that is known.
    """

    def __init__(self, detail: str, mistake: str | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.mistake = mistake
