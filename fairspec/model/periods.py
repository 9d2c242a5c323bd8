"""The stretches of the calendar into which a `stratum` can sort dates."""

from datetime import date, datetime

_FORMS = {"year": "%Y", "quarter": "%Y-Q", "month": "%Y-%m", "week": "%G-W%V", "day": "%Y-%m-%d"}

PERIODS = tuple(_FORMS)


def period_of(iso_day: str, period: str) -> str:
    """Such as `2026`, `2026-Q1`, `2026-01` or `2026-W05`. Raises `ValueError` for a day that does not exist."""
    day = date.fromisoformat(iso_day)
    return day.strftime(_FORMS[period]) + (str((day.month + 2) // 3) if period == "quarter" else "")


def first_day_of(name: str, period: str) -> str:
    """Raises `ValueError` unless `period_of` could give this name."""
    if period == "quarter":
        year, _, quarter = name.partition("-Q")
        day = date(int(year), 3 * int(quarter) - 2, 1)
    elif period == "week":
        day = datetime.strptime(f"{name} 1", "%G-W%V %u").date()
    else:
        day = datetime.strptime(name, _FORMS[period]).date()
    if period_of(str(day), period) != name:
        raise ValueError(name)
    return str(day)
