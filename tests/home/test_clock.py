from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.clock import next_moment, parse_length

BERLIN = ZoneInfo("Europe/Berlin")
SATURDAY_NOON = datetime(2027, 10, 30, 12, tzinfo=BERLIN).timestamp()
"""The clocks go back in the night after it."""


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("19:00", "2027-10-30T19:00:00+02:00"),
        ("19", "2027-10-30T19:00:00+02:00"),
        (" At 7 PM ", "2027-10-30T19:00:00+02:00"),
        ("7.30 p.m.", "2027-10-30T19:30:00+02:00"),
        ("7:00", "2027-10-31T07:00:00+01:00"),
        ("12:00", "2027-10-31T12:00:00+01:00"),
        ("tomorrow at noon", "2027-10-31T12:00:00+01:00"),
        ("12am", "2027-10-31T00:00:00+02:00"),
        ("tomorrow at 19:00", "2027-10-31T19:00:00+01:00"),
        ("on Friday 10:00", "2027-11-05T10:00:00+01:00"),
        ("sat 13:00", "2027-10-30T13:00:00+02:00"),
        ("saturday 11:00", "2027-11-06T11:00:00+01:00"),
        ("2027-10-31T02:30+01:00", "2027-10-31T02:30:00+01:00"),
        ("2027-11-02 06:00Z", "2027-11-02T07:00:00+01:00"),
    ],
)
def test_a_time_is_the_next_such_time_in_the_home(said, meant):
    assert datetime.fromtimestamp(next_moment(said, SATURDAY_NOON, BERLIN), BERLIN).isoformat() == meant


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("7", "the morning or the evening"),
        ("02:30", "happens twice"),
        ("25:00", "not a time of day"),
        ("13 pm", "not a time of day"),
        ("2027-11-02", "not a time of day"),
        ("sunset", "not a time of day"),
        ("yesterday 10:00", "not a day that is to come"),
    ],
)
def test_an_unclear_time_is_refused_with_its_cause(said, cause):
    with pytest.raises(InvalidArgument, match=cause):
        next_moment(said, SATURDAY_NOON, BERLIN)


@pytest.mark.parametrize("said", ["90m", "in 1 hour 30 minutes", "for 1.5h", "PT1H30M", "01:30:00"])
def test_a_length_of_time_is_taken_as_it_is_usually_written(said):
    assert parse_length("delay", said) == 5400
