"""Regions as text and as limits, such as `cost <= 1 or distance(x=0, y=1) > 0.5`.

Text is the one form in which a region reaches study files, the command line, storage and the HTTP service.
"""

from dataclasses import dataclass, field
from itertools import pairwise

from shortlist.errors import InputError
from shortlist.question.limits import Limit, read_limits, standard_limits
from shortlist.question.parser import COMPARISONS, MAX_DEPTH, MAX_LENGTH, Parser
from shortlist.question.regions import Ball, Combination, HalfSpace, Intersection, Region, Union

_OPERANDS = ("name", "number", "quoted")


@dataclass(frozen=True)
class RegionLimit(Limit):
    """A region as a limit: the depth of the means in it is at least 0."""

    region: Region = field(kw_only=True)

    @property
    def left(self) -> str:
        return f"depth in {self}"

    def __str__(self) -> str:
        return str(self.region)


def limits_of(entry: str | Region, has_baseline: bool) -> list[Limit]:
    """One entry of `subject_to` as limits. Each part of an intersection is a limit of its own."""
    if not isinstance(entry, Region):
        if not _RegionParser(entry).is_region():
            return [_storable(limit) for limit in read_limits(entry, has_baseline)]
        entry = read_region(entry)
    if isinstance(entry, Combination) and (isinstance(entry, Intersection) or len(entry.parts) == 1):
        return [limit for part in entry.parts for limit in limits_of(part, has_baseline)]
    if has_baseline and "baseline" in entry.metrics:
        raise InputError(f"In {str(entry)!r:.200}: a limit relative to the baseline must be an entry of its own.")
    return [_storable(entry.limit if isinstance(entry, HalfSpace) else RegionLimit((), False, 0.0, region=entry))]


def _storable(limit: Limit) -> Limit:
    """A study is stored with its limits written out, and must be able to read them again."""
    if len(str(limit)) > MAX_LENGTH:
        raise InputError(f"A limit or region may have at most {MAX_LENGTH:,} characters when written as text.")
    return limit


def read_region(text: str) -> Region:
    parser = _RegionParser(text)
    region = parser.either(0)
    parser.end()
    return region


class _RegionParser(Parser):
    """Its words are keywords only where no metric could stand, so a metric may still be called `or`."""

    def is_region(self) -> bool:
        return any(
            (second[:2] in (("name", "and"), ("name", "or")) and (first.kind in _OPERANDS or first.text == ")"))
            or (first[:2] == ("name", "not") and second.kind in _OPERANDS)
            or (first.kind == "name" and first.text in ("not", "distance", "inside") and second.text == "(")
            for first, second in pairwise(reversed(self.tokens))
        )

    def word(self, word: str, before: tuple[str, ...] = ()) -> bool:
        """Takes this word, if it comes next. With `before`, one of those signs or kinds must follow it."""
        found = self.tokens[-1][:2] == ("name", word) and (not before or bool({*self.tokens[-2][:2]} & {*before}))
        if found:
            self.tokens.pop()
        return found

    def either(self, depth: int) -> Region:
        parts = [self.both(depth)]
        while self.word("or"):
            parts.append(self.both(depth))
        return Union(*parts) if len(parts) > 1 else parts[0]

    def both(self, depth: int) -> Region:
        parts = [self.part(depth)]
        while self.word("and"):
            parts.append(self.part(depth))
        return Intersection(*parts) if len(parts) > 1 else parts[0]

    def part(self, depth: int) -> Region:
        if depth > MAX_DEPTH:
            self.refuse(f"it is nested more than {MAX_DEPTH} deep")
        if self.word("not", before=("(", *_OPERANDS)):
            return ~self.part(depth + 1)
        if self.word("distance", before=("(",)):
            return self.ball()
        if self.word("inside", before=("(",)):
            raise InputError(
                f"{self.text!r:.200} names a CustomRegion. That is Python code, so it cannot be stored or written "
                "as text. Give the object itself to a Study without storage, or use the built-in regions."
            )
        if self.opens_region():
            self.take("(")
            inside = self.either(depth + 1)
            self.close()
            return inside
        faces = [HalfSpace(limit) for limit in standard_limits(self.text, *self.chain(), has_baseline=False)]
        return Intersection(*faces) if len(faces) > 1 else faces[0]

    def opens_region(self) -> bool:
        """Whether a bracket comes next that holds a region, and not a sum."""
        level = 0
        for token, following in pairwise(reversed(self.tokens)):
            level += (token[:2] == ("sign", "(")) - (token[:2] == ("sign", ")"))
            if level <= 0:
                return False
            if (token.kind == "sign" and token.text in COMPARISONS) or (token.text, following.text) == ("inside", "("):
                return True
        return False

    def ball(self) -> Region:
        self.take("(")
        center: dict[str, float] = {}
        while not center or self.take(","):
            name = self.name()
            if name in center or not self.take("="):
                self.refuse("expected each metric once with its value, as in distance(x=0, y=1) <= 0.5,")
            center[name] = self.constant()
        self.close()
        if not (sign := self.take(*COMPARISONS)):
            self.refuse("expected <= or >= and a radius")
        ball = Ball(center, self.constant())
        return ball if sign[0] == "<" else ~ball

    def constant(self) -> float:
        value = self.sum(0)
        if value.terms:
            self.refuse("expected a number, not a metric,")
        return value.constant
