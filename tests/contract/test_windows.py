from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambient_bridge.contract.windows import Span, Window
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.home import Home
from ambient_bridge.home.periods import DAY, HOUR, calendar, parse_duration, spoken
from ambient_bridge.home.registries import HubInfo

BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY = "2025-03-19T15:20:00+01:00"


def home_at(moment, zone=BERLIN):
    home = Home()
    home.info = HubInfo(zone=zone)
    home.now = lambda: datetime.fromisoformat(moment).astimezone(zone)
    return home


def past(now, **arguments):
    return Window.parse(arguments).past(home_at(now), DAY)


def shown(period):
    span = Span.of(home_at(WEDNESDAY), period)
    return span.start, span.end


@pytest.mark.parametrize(("now", "hours"), [("2025-03-31T08:00+02:00", 23), ("2025-10-27T08:00+01:00", 25)])
def test_yesterday_runs_from_midnight_to_midnight_when_the_clocks_change(now, hours):
    period = past(now, last="yesterday")
    assert period.seconds == hours * HOUR
    assert [stamp[11:19] for stamp in shown(period)] == ["00:00:00"] * 2


@pytest.mark.parametrize(
    ("now", "start"),
    [
        ("2025-03-30T03:15:00+02:00", "2025-03-30T01:15:00+01:00"),
        ("2025-10-26T02:15:00+01:00", "2025-10-26T02:15:00+02:00"),
    ],
)
def test_the_last_hour_is_sixty_real_minutes_across_the_change(now, start):
    assert shown(past(now, last="1h")) == (start, now)


def test_a_time_that_happens_twice_is_refused_with_both_readings():
    with pytest.raises(InvalidArgument, match="happens twice") as refusal:
        past("2025-10-27T08:00+01:00", start="2025-10-26T02:30")
    assert refusal.value.candidates == ["2025-10-26T02:30:00+02:00", "2025-10-26T02:30:00+01:00"]
    assert shown(past("2025-10-27T08:00+01:00", start=refusal.value.candidates[1]))[0] == "2025-10-26T02:30:00+01:00"


def test_a_time_that_the_clocks_skip_is_refused():
    with pytest.raises(InvalidArgument, match="does not exist in Europe/Berlin"):
        past("2025-03-31T08:00+02:00", start="2025-03-30 02:30")


def test_a_date_is_taken_where_its_midnight_is_skipped():
    home = home_at("2025-09-09T12:00-03:00", ZoneInfo("America/Santiago"))
    period = Window(start="2025-09-07", end="2025-09-08").past(home, DAY)
    assert (home.stamp(period.start), period.seconds) == ("2025-09-07T01:00:00-03:00", 23 * HOUR)


@pytest.mark.parametrize(
    ("arguments", "start", "end"),
    [
        ({}, "03-18T15:20", "03-19T15:20"),
        ({"last": " Today "}, "03-19T00:00", "03-19T15:20"),
        ({"last": "this_week"}, "03-17T00:00", "03-19T15:20"),
        ({"last": "last week"}, "03-10T00:00", "03-17T00:00"),
        ({"last": "last month"}, "02-01T00:00", "03-01T00:00"),
        ({"start": "2025-03-18t06:00z"}, "03-18T07:00", "03-19T15:20"),
        ({"start": "yesterday 22:00", "end": "7:30"}, "03-18T22:00", "03-19T07:30"),
        ({"start": "2025-03-10", "end": "2025-03-10"}, "03-10T00:00", "03-11T00:00"),
        ({"start": "2025-03-10", "last": "2h"}, "03-10T00:00", "03-10T02:00"),
        ({"end": "2025-03-10", "last": "2h"}, "03-09T22:00", "03-10T00:00"),
        ({"end": "2025-03-10"}, "03-09T00:00", "03-10T00:00"),
        ({"start": "today", "end": "2030-01-01"}, "03-19T00:00", "03-19T15:20"),
    ],
)
def test_a_past_window_is_read_in_home_time_and_ends_now_at_the_latest(arguments, start, end):
    assert shown(past(WEDNESDAY, **arguments)) == (f"2025-{start}:00+01:00", f"2025-{end}:00+01:00")


@pytest.mark.parametrize(
    ("arguments", "start", "end"),
    [
        ({}, "03-19T15:20", "03-20T15:20"),
        ({"last": "3d"}, "03-19T15:20", "03-22T15:20"),
        ({"last": "tomorrow"}, "03-20T00:00", "03-21T00:00"),
        ({"start": "2025-03-21"}, "03-21T00:00", "03-22T00:00"),
        ({"end": "2025-03-21"}, "03-19T15:20", "03-21T00:00"),
    ],
)
def test_a_window_ahead_runs_forwards(arguments, start, end):
    period = Window.parse(arguments).ahead(home_at(WEDNESDAY), DAY)
    assert shown(period) == (f"2025-{start}:00+01:00", f"2025-{end}:00+01:00")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"last": "24"}, "not a length of time"),
        ({"last": "-2h"}, "not a length of time"),
        ({"last": "9" * 40 + "d"}, "not a length of time"),
        ({"last": "900y"}, "too long"),
        ({"last": "tomorrow"}, "in the future"),
        ({"start": "2026-01-01"}, "in the future"),
        ({"start": "03/04/2025"}, "not a time"),
        ({"start": "25:00"}, "not a time"),
        ({"start": "0001-01-01T00:00+14:00"}, "not between"),
        ({"start": "10:00", "end": "09:00"}, "must end"),
        ({"last": "today", "start": "10:00"}, "either last"),
        ({"last": "1h", "start": "10:00", "end": "12:00"}, "either last"),
    ],
)
def test_a_bad_window_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(InvalidArgument, match=cause):
        past(WEDNESDAY, **arguments)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90m", 5400),
        ("1H 30Min", 5400),
        ("2 days", 2 * DAY),
        ("last hour", HOUR),
        ("1.5h", 5400),
        ("2 weeks", 14 * DAY),
        ("3 months", 90 * DAY),
    ],
)
def test_durations_are_taken_as_people_write_them(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    ("now", "last", "previous"),
    [
        (WEDNESDAY, "this week", ("2025-03-10T00:00:00+01:00", "2025-03-12T15:20:00+01:00")),
        (WEDNESDAY, "2h", ("2025-03-19T11:20:00+01:00", "2025-03-19T13:20:00+01:00")),
        (WEDNESDAY, "last month", ("2025-01-01T00:00:00+01:00", "2025-02-01T00:00:00+01:00")),
        ("2025-03-31T08:00+02:00", "today", ("2025-03-30T00:00:00+01:00", "2025-03-30T08:00:00+02:00")),
        ("2025-03-31T08:00+02:00", "this month", ("2025-02-01T00:00:00+01:00", "2025-03-01T00:00:00+01:00")),
    ],
)
def test_the_previous_period_is_the_same_part_of_the_one_before(now, last, previous):
    assert shown(past(now, last=last).previous(BERLIN)) == previous


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(0.2, "0 seconds"), (599.9, "10 minutes"), (3601, "1 hour"), (DAY + 3 * HOUR + 5, "1 day 3 hours")],
)
def test_a_duration_is_spoken_in_its_two_largest_units(seconds, words):
    assert spoken(seconds) == words


@given(
    st.integers(10**9, 2 * 10**9),
    st.sampled_from(["day", "week", "month", "year"]),
    st.sampled_from(["Europe/Berlin", "America/Havana", "Australia/Lord_Howe", "Asia/Kathmandu"]),
)
def test_calendar_periods_hold_their_moment_and_leave_no_gap(moment, unit, zone):
    period = calendar(unit, moment, ZoneInfo(zone))
    assert period.start <= moment < period.end
    assert period.previous(ZoneInfo(zone)).end == period.start
