"""What `eval` found for one requirement. A comparison is said in figures for an engineer, and in words on a page."""

from collections.abc import Iterator
from typing import NamedTuple

from fairspec.diagnostics.wording import listing
from fairspec.evaluator.report import Comparison, Measurement, RequirementResult
from fairspec.report.beliefs import beliefs
from fairspec.report.document import Block, Items, Paragraph, Text, Verdicts, aside, message
from fairspec.report.wording import (
    PLAIN,
    TERSE,
    WORST_FIRST,
    Wording,
    decimal,
    interval,
    is_rate,
    one_line,
    plain_number,
)

_MOST_LINES = 8
_MOST_GROUPS = 60
_WORSE: dict[str | None, str] = {"wider gap": "gap widens by", "lower ratio": "ratio falls by"}
_DEMANDS = {"<=": "at most", "<": "below", ">=": "at least", ">": "above", "==": "exactly"}


class Unknown(NamedTuple):
    """How to say what a range is over, and what the figure beside it is."""

    noun: str
    range: str
    value: str
    plain_value: str


_MISSING = Unknown(
    "the missing outcomes",
    "whatever the missing outcomes were",
    "on the known ones",
    "among those whose outcome is known",
)
UNKNOWNS: dict[str | None, Unknown] = {
    None: _MISSING,
    "missing outcomes": _MISSING,
    "worlds": Unknown(
        "the errors that are believed possible", "in the worlds that fit the beliefs", "as recorded", "as recorded"
    ),
    "estimates": Unknown(
        "the two estimates",
        "by the two estimates of the groups",
        "weighted by the probabilities",
        "weighted by the probabilities",
    ),
}


def statement_of(result: RequirementResult) -> str:
    return one_line(result.text) + (f" as {result.name}" if result.name else "")


def findings(result: RequirementResult, wording: Wording) -> list[Block]:
    """What was measured and why it is not settled. Each of several comparisons has a line, with its own verdict."""
    blocks: list[Block] = []
    said: set[str] = set()

    def remark(words: str | None) -> list[Block]:
        if not words or words in said:
            return []
        said.add(words)
        return [Paragraph(message(words), "finding" if words == result.reason else "body")]

    if len(result.comparisons) == 1:
        (only,) = result.comparisons
        blocks += [Paragraph(line, "finding") for line in _measured(only, wording)]
        blocks += remark(only.reason or _coverage(only))
    elif result.comparisons:
        shown = _worst(result.comparisons, wording.most(_MOST_LINES))
        names_across = len({each.across for each in result.comparisons}) > 1
        rows = [
            (wording.verdict(each.verdict), _line(each, wording, names_across), remark(each.reason or _coverage(each)))
            for each in shown
        ]
        blocks.append(Verdicts(rows))
        if len(shown) < len(result.comparisons):
            blocks.append(Paragraph(wording.more(len(result.comparisons) - len(shown)), "note"))
    if wording.is_plain:
        blocks += remark(_coverage(result))
    if result.reason and all(each.reason != result.reason for each in result.comparisons):
        blocks.append(Paragraph(message(result.reason), "finding"))
    return blocks


def breakdown(result: RequirementResult, wording: Wording) -> list[Block]:
    """What it owes to beliefs; or the parts of an audit of individuals, and what that assumes."""
    most = wording.most(_MOST_LINES)
    parts: list[Text] = [message(part.words) for part in result.parts[:most]]
    if len(result.parts) > most:
        parts.append(aside(wording.more(len(result.parts) - most)))
    assumptions = [
        Paragraph(message(f"assumes: {words}"), "body" if wording.is_plain else "note") for words in result.assumptions
    ]
    return [*beliefs(result, wording), Items(parts, is_indented=True), *assumptions]


def _worst(comparisons: tuple[Comparison, ...], most: int) -> list[Comparison]:
    """In their own order. Every failure is kept, however many there are."""
    ranked = sorted(range(len(comparisons)), key=lambda at: WORST_FIRST.index(comparisons[at].verdict))
    failures = sum(each.verdict == "fail" for each in comparisons)
    return [comparisons[at] for at in sorted(ranked[: max(most, failures)])]


def _coverage(found: Measurement) -> str | None:
    if found.coverage is None or found.coverage >= 1:
        return None
    return f"covers {min(found.coverage, 0.999):.1%} of the people whom it is about"


def _measured(found: Comparison, wording: Wording) -> list[str]:
    if found.measure is None:
        return []
    return [in_words(found)] if wording.is_plain else list(_in_figures(found, ""))


def _line(found: Comparison, wording: Wording, names_across: bool) -> str:
    about = f"{', '.join(found.on)}: " if found.on else ""
    if wording.is_plain:
        return about + in_words(found)
    across = f" across {' * '.join(found.across)}" if names_across and not found.worst else ""
    if found.measure is None:
        return f"{about}{found.metric or 'value'}{across}"
    return about + ": ".join(_in_figures(found, across))


def _is_open(found: Comparison) -> bool:
    """Whether what is unknown about the people leaves its figure unknown."""
    return found.least != found.most or found.least != found.value


def _failing(found: Comparison) -> tuple[dict[str, str], ...]:
    """The groups past the limit, unless the worst case names them all already."""
    named = [side.group for side in found.worst]
    return found.failing if any(group not in named for group in found.failing) else ()


def _in_figures(found: Comparison, across: str) -> Iterator[str]:
    value, is_bound = found.value, found.measure == "value"
    name = (found.metric or "value") if is_bound else f"{found.metric or ''} {_WORSE.get(found.measure, found.measure)}"
    # A near miss must not be rounded onto its limit.
    is_near_miss = value is not None and found.verdict == "fail" and round(value, 4) == round(value, 2) != value
    shown, chance = repr(value) if is_near_miss else decimal(value), interval(found.low, found.high, 4)
    whom = f" for {TERSE.group(found.worst[0].group)}" if is_bound and found.worst and found.worst[0].group else ""
    sides = "; ".join(f"{decimal(side.value)} for {TERSE.group(side.group) or 'everyone'}" for side in found.worst)
    failing = [f"({TERSE.group(group)})" if len(group) > 1 else TERSE.group(group) for group in _failing(found)]
    past = f"; past the limit: {listing(failing, most=_MOST_GROUPS)}" if failing else ""
    if _is_open(found):
        ends, unknown = f"{decimal(found.least)} to {decimal(found.most)}", UNKNOWNS[found.over]
        yield f"{name}{across} {ends} {chance}, {unknown.range}{past}"
        if value is not None:
            yield f"{shown}{whom} {unknown.value}" + ("" if is_bound else f" ({sides})")
    elif is_bound:
        yield f"{name} {shown} {chance}{whom}{past}"
    else:
        yield f"{name} {shown} {chance}{_tests(found)}{_change(found)}"
        yield sides + past


def _change(found: Comparison) -> str:
    return "" if found.before is None else f", from {decimal(found.before)} to {decimal(found.after)}"


def _tests(found: Comparison) -> str:
    if found.z is None:
        return ""
    p = f"= {found.p:.4f}" if found.p and found.p >= 0.0001 else "< 0.0001"
    return f"; Z = {found.z:.3f}, Fisher's p {p}"


class Units(NamedTuple):
    """How a page writes a measurement's figures. `demand` is its limit in words, such as `at most 5 points`."""

    is_percentage: bool
    digits: int
    unit: str
    demand: str

    def say(self, value: float | None) -> str:
        return plain_number(value, self.is_percentage, self.digits, self.unit)


def scale_of(found: Measurement) -> Units:
    is_percentage = is_rate(found.metric) and found.measure not in ("ratio", "lower ratio")
    factor, unit = (100, "%" if found.measure == "value" else " points") if is_percentage else (1, "")

    def tells_apart(digits: int) -> bool:
        return plain_number(found.value, is_percentage, digits) != plain_number(found.limit, is_percentage, digits)

    # A near miss must not be rounded onto its limit.
    digits = next(filter(tells_apart, range(1, 15)), 1)
    demand = f"{_DEMANDS[found.must_be or '==']} {(found.limit or 0) * factor:.{digits + 5}g}{unit}"
    return Units(is_percentage, digits, unit, demand)


def in_words(found: Comparison) -> str:
    metric = PLAIN.metric(found.metric or "the figure")
    by = f" by {' and '.join(found.across)}" if found.across else ""
    if found.measure is None:
        return f"{metric}{by} could not be judged."
    scale, is_bound = scale_of(found), found.measure == "value"
    subject = "it" if is_bound else "the change" if found.measure in _WORSE else f"the {found.measure}"
    if found.worst:
        digits = scale.digits if is_bound else 1
        sides = (f"{plain_number(e.value, is_rate(found.metric), digits)} for {_whom(e.group)}" for e in found.worst)
        compared = "" if is_bound else f", a {found.measure} of {scale.say(found.value)}"
        if found.measure in _WORSE:
            compared = f", a {found.measure.split()[1]} of {scale.say(found.after)} against {scale.say(found.before)} "
            compared += (
                f"before, which is {scale.say(abs(found.value or 0))} {'worse' if (found.value or 0) > 0 else 'better'}"
            )
        among = f", {UNKNOWNS[found.over].plain_value}" if _is_open(found) else ""
        sentences = [f"{metric} is {' and '.join(sides)}{compared}{among}."]
    else:
        sentences = [f"{metric} is not known{by}."]
    if _is_open(found):
        ends = f"from {scale.say(found.least)} to {scale.say(found.most)}"
        sentences.append(f"{UNKNOWNS[found.over].range.capitalize()}, {subject} is {ends}.")
    if found.limit is not None:
        sentences.append(f"{subject.capitalize()} must be {scale.demand}.")
    if failing := _failing(found):
        sentences.append(f"Past the limit: {listing(map(_whom, failing), most=PLAIN.most(_MOST_GROUPS))}.")
    return " ".join(sentences)


def _whom(group: dict[str, str]) -> str:
    if len(group) > 1:
        return f"({', '.join(f'{name} {value}' for name, value in group.items())})"
    return PLAIN.group(group) if group else "everyone"
