"""Says what the next figure of a series should be, allowing for growth and for daily and weekly rhythm.

A guess is the mean of the last few figures, plus the usual step from such a mean at this time of the day or week.
Several guessers follow the series. The one with the least error so far speaks, and its errors set the range.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from math import exp, log, sqrt
from statistics import median
from typing import NamedTuple

HOUR, DAY, WEEK = 3600, 86_400, 604_800
#: A new level that lasts this many versions becomes the normal one.
LASTING = 7
FEWEST_POINTS = 5
_ERRORS_KEPT = 28
#: The range is never narrower than this share of the figure, to either side.
_LEAST_MARGIN = 0.08


class Point(NamedTuple):
    at: float
    value: float


class Range(NamedTuple):
    low: float
    expected: float
    high: float
    #: `day` or `week`, if the guess allows for one.
    rhythm: str | None

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


class Forecast(NamedTuple):
    #: What was expected of each point from those before it. None while too few came before.
    ranges: list[Range | None]
    next: Range | None
    #: From one version to the next, as a share.
    growth: float


class _Guesser:
    def __init__(self, width: int, is_relative: bool, rhythm: str | None, slot: Callable[[float], object]) -> None:
        self.width, self.is_relative, self.rhythm, self.slot = width, is_relative, rhythm, slot
        self.steps: defaultdict[object, list[float]] = defaultdict(list)
        self.errors: list[float] = []

    def _scaled(self, value: float) -> float:
        return log(value + 1) if self.is_relative else value

    def _base(self, values: list[float]) -> float:
        return self._scaled(sum(values[-self.width :]) / self.width)

    def guess(self, values: list[float], at: float) -> float | None:
        if not (steps := self.steps[self.slot(at)]):
            return None
        guess = self._base(values) + median(steps[-6 if self.rhythm else -14 :])
        return max(0.0, exp(min(guess, 100)) - 1 if self.is_relative else guess)

    def learn(self, values: list[float], point: Point, guess: float | None) -> None:
        if guess is not None:
            self.errors = [*self.errors[1 - _ERRORS_KEPT :], abs(log((point.value + 1) / (guess + 1)))]
        if len(values) >= self.width:
            self.steps[self.slot(point.at)].append(self._scaled(point.value) - self._base(values))

    def margin(self) -> float:
        """About Student's t for one in 2,000, times the errors' deviation. An old fault counts only so far."""
        count = len(self.errors)
        most = 6 * median(self.errors) if count >= 14 else float("inf")
        deviation = sqrt(sum(min(error, most) ** 2 for error in self.errors) / count)
        return deviation * min(10, 3.5 * (1 + 3 / count + 16 / count**2))


class _Follower:
    def __init__(self, gap: float, slack: float) -> None:
        self.gap, self.slack = gap, slack
        self.values: list[float] = []
        self.guessers = [_Guesser(*way, None, lambda at: None) for way in ((1, True), (1, False), (5, True))]
        if HOUR * 0.8 <= gap <= DAY * 1.5:
            per_day = round(DAY / gap)
            ways = ((1, True), (1, False), (7 * per_day, True))
            self.guessers += [_Guesser(*way, "week", lambda at: self._tick(at) % (7 * per_day)) for way in ways]
            if per_day > 1:
                self.guessers.append(_Guesser(1, True, "day", lambda at: self._tick(at) % per_day))
        self.start = 0.0

    def _tick(self, at: float) -> int:
        """Counted from the first point, so that a job which runs around midnight keeps its day."""
        return round((at - self.start) / DAY * round(DAY / self.gap))

    def expect(self, at: float) -> Range | None:
        ready = [
            (sum(errors[-14:]) / len(errors[-14:]) * (1 + 3 / len(errors)), number, guess)
            for number, guesser in enumerate(self.guessers)
            if len(errors := guesser.errors) >= FEWEST_POINTS - 2
            and (guess := guesser.guess(self.values, at)) is not None
        ]
        if not ready:
            return None
        _, number, guess = min(ready)
        margin = min(self.guessers[number].margin(), 10)
        least = max(guess * _LEAST_MARGIN, self.slack)
        low, high = (guess + 1) * exp(-margin) - 1, (guess + 1) * exp(margin) - 1
        return Range(max(0.0, min(low, guess - least)), guess, max(high, guess + least), self.guessers[number].rhythm)

    def learn(self, point: Point, *, is_real: bool = True) -> None:
        self.start = self.start if self.values else point.at
        if is_real:
            for guesser in self.guessers:
                guesser.learn(self.values, point, guesser.guess(self.values, point.at))
        self.values.append(point.value)

    def move(self, factor: float) -> None:
        """To a new level, with the same growth and rhythm."""
        self.values = [(value + 1) * factor - min(1, factor) for value in self.values]
        for guesser in self.guessers:
            if not guesser.is_relative:
                guesser.steps.update({slot: [step * factor for step in steps] for slot, steps in guesser.steps.items()})


def forecast(points: Sequence[Point], *, slack: float = 0, accepted: Collection[int] = ()) -> Forecast:
    """`slack` is a difference too small to matter. `accepted` has the places of points that set a new level."""
    gap = median([after.at - before.at for before, after in pairwise(points)] or [0])
    follower, ranges, odd = _Follower(gap, slack), list[Range | None](), 0
    for place, point in enumerate(points):
        is_first_week = len(follower.guessers) > 3 and point.at - points[0].at < WEEK + gap / 2
        # Until a weekend has been seen, nothing says what one is like.
        expected = None if is_first_week and _is_weekend(point.at) else follower.expect(point.at)
        odd = odd + 1 if expected and not expected.holds(point.value) else 0
        if expected and odd and (odd > LASTING or place in accepted):
            follower.move((point.value + 1) / (expected.expected + 1))
            follower.learn(point, is_real=False)
            odd, expected = 0, None
        elif expected and odd and not is_first_week:
            follower.learn(Point(point.at, expected.expected), is_real=False)
        else:
            follower.learn(point)
        ranges.append(expected)
    following = follower.expect(_next_time(points, gap)) if points else None
    return Forecast(ranges, following, _growth(follower.values))


def _is_weekend(at: float) -> bool:
    return (at // DAY + 3) % 7 >= 5


def _next_time(points: Sequence[Point], gap: float) -> float:
    """As it was a week before, since a series may skip weekends."""
    then = points[-1].at - WEEK + gap / 2
    return next((point.at + WEEK for point in points if point.at > then > points[0].at), points[-1].at + gap)


def _growth(values: list[float]) -> float:
    lag = min(7, len(values) // 2)
    ratios = [(after + 1) / (before + 1) for before, after in zip(values[-28:], values[-28:][lag:], strict=False)]
    return float(median(ratios) ** (1 / lag)) - 1 if lag else 0.0
