"""`date` and `date_in`: matchers for days and times."""

from callsheet.conversations.matchers import dates
from callsheet.conversations.matchers.kind import TEXT_SCHEMA, Kind, listed, one_or_more

_DATE = TEXT_SCHEMA | {"examples": list(dates.KEYS)}

KINDS = {
    "date": Kind(
        lambda operand, subject: dates.same_dates(operand, subject.value, subject.clock),
        dates.check_dates,
        lambda operand, _in_reply: f"the date {' and '.join(listed(operand))}",
        "Names the same local days or time as a key such as tomorrow, or an ISO date.",
        one_or_more(_DATE),
        fits_reply=False,
    ),
    "date_in": Kind(
        lambda operand, subject: dates.dates_within(operand, subject.value, subject.clock),
        dates.check_date_range,
        lambda operand, _in_reply: f"a date within {' to '.join(listed(operand))}",
        "Lies inside a range such as next_week, or [first, last].",
        one_or_more(_DATE, maxItems=2),
        fits_reply=False,
    ),
}
