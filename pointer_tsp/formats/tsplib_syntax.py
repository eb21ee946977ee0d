"""The syntax that TSPLIB's instances and tours share: `KEY : value` lines, then sections."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.read_report import Skipped
from pointer_tsp.support.errors import InputError

_KEYS = (
    "NAME|TYPE|COMMENT|DIMENSION|EDGE_WEIGHT_FORMAT|[A-Z_]+_TYPE"
    "|CAPACITY|VEHICLES|SALESMEN|SERVICE_TIME|DISTANCE"  # of VRPLIB
)
_KEYWORD = re.compile(
    rf"^[^\S\n]*([A-Z_]+_SECTION|FIXED_EDGES|EOF|{_KEYS})\b[^\S\n]*[:=]?(.*)",
    re.IGNORECASE | re.MULTILINE,
)
_SIGNATURE = re.compile(
    r"^[^\S\n]*(?:(?:NODE_COORD|EDGE_WEIGHT|TOUR)_SECTION|EDGE_WEIGHT_TYPE"
    r"|DIMENSION[^\S\n]*:[^\S\n]*\w*[^\S\n]*$)",
    re.IGNORECASE | re.MULTILINE,
)
_SIGNATURE_WITHIN = 100_000  # characters
_UNKNOWN = "not a known keyword"


@dataclass(frozen=True)
class Section:
    first_line: int  # the number, from 1, of the keyword's line
    text: str  # from just after the keyword

    def lines(self) -> list[tuple[int, str]]:
        """The lines that hold data, each with its number."""
        numbered = enumerate(map(str.strip, self.text.split("\n")), self.first_line)
        return [(number, line) for number, line in numbered if line and line[0] != "#"]

    def numbers(self) -> Floats:
        return numbers_in(self.lines())


def is_tsplib(text: str) -> bool:
    return bool(_SIGNATURE.search(text, endpos=_SIGNATURE_WITHIN))


def parse(
    text: str, skipped: list[Skipped] | None = None
) -> tuple[dict[str, str], dict[str, Section]]:
    """The header's values and the sections, by their keywords in upper case.

    Lines that are part of neither are added to `skipped`.
    """

    def skip(first_line: int, part: str, reason: str, beginning: str = "") -> None:
        if skipped is not None and beginning in part:
            lines = enumerate(map(str.strip, part.split("\n")), first_line)
            found = ((k, line) for k, line in lines if line and line.startswith(beginning))
            skipped.extend(Skipped(k, reason, line[:80]) for k, line in found)

    header: dict[str, str] = {}
    sections: dict[str, Section] = {}
    matches = list(_KEYWORD.finditer(text))
    ends = [match.start() for match in matches[1:]] + [len(text)]
    line = text.count("\n", 0, matches[0].start()) + 1 if matches else 1
    skip(1, text[: matches[0].start()] if matches else text, _UNKNOWN)
    for match, end in zip(matches, ends, strict=False):
        keyword = match[1].upper()
        if keyword == "FIXED_EDGES":
            keyword = "FIXED_EDGES_SECTION"
        if keyword == "EOF":
            skip(line, text[match.end() :], "after EOF")
            break
        if keyword in sections:
            raise InputError(f"line {line}: found a second {keyword}")
        if keyword.endswith("_SECTION"):
            sections[keyword] = Section(line, text[match.start(2) : end])
            skip(line, sections[keyword].text, "a comment", "#")
        else:
            header[keyword] = match[2].strip()
            stray = text[match.end() : end]
            skip(line, stray, _UNKNOWN)
            if keyword != "COMMENT" and re.search(r"^[ \t]*\d+[ \t]+-?\d[-+\d. \t]*$", stray, re.M):
                raise InputError(f"line {line}: numbers follow that are in no known section")
        line += text.count("\n", match.start(), end)
    return header, sections


def first_word(value: str) -> str:
    """A header's value without the remark that may follow it, as in `TYPE: TSP (M. Hofmeister)`."""
    return "".join(value.upper().split()[:1])


def numbers_in(lines: list[tuple[int, str]]) -> Floats:
    def numbers() -> Iterator[float]:
        for number, line in lines:
            try:
                yield from map(float, line.split())
            except ValueError as error:
                word = str(error).partition(": ")[2][:40]
                raise InputError(f"line {number}: found {word}; wanted a number") from None

    return np.fromiter(numbers(), np.float64)
