import contextlib

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats.cron import to_calendar
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        ("15 */6 * * *", ["*-*-* 00,06,12,18:15:00"]),
        (" *  * ? * *\r\n", ["*-*-* *:*:00"]),
        ("10-30/10,59 20/2 * JAN-mar *", ["*-01,02,03-* 20,22:10,20,30,59:00"]),
        ("0 0 * * fri-sun", ["Sun,Fri,Sat *-*-* 00:00:00"]),
        ("0 0 * * 7", ["Sun *-*-* 00:00:00"]),
        ("0 0 1,15 * mon", ["*-*-01,15 00:00:00", "Mon *-*-* 00:00:00"]),
        ("0 0 */15 * 1", ["*-*-01,16,31 00:00:00", "Mon *-*-* 00:00:00"]),
        ("0 0 30 2 1", ["Mon *-02-* 00:00:00"]),
        ("0 0 29 2 *", ["*-02-29 00:00:00"]),
        ("@weekly", ["Sun *-*-* 00:00:00"]),
        ("CRON_TZ=Europe/Oslo @daily", ["*-*-* 00:00:00 Europe/Oslo"]),
    ],
)
def test_schedules_translate(expr, expected):
    assert to_calendar(expr) == expected


@pytest.mark.parametrize(
    ("expr", "said"),
    [
        ("", "five fields"),
        ("0 0 0 * * *", "five fields"),
        ("@every 6h", "five fields"),
        ("60 * * * *", "minute"),
        ("*/0 * * * *", "minute"),
        ("0 5-1 * * *", "hour"),
        ("0 0 L * *", "day of the month"),
        ("0 0 31 2,4 *", "never fires"),
    ],
)
def test_bad_schedules_name_the_field(expr, said):
    with pytest.raises(SlipwayError, match=said):
        to_calendar(expr)


@given(st.integers(0, 59), st.integers(0, 59), st.integers(2, 70))
def test_a_stepped_range_fires_on_its_steps(one, other, step):
    first, last = sorted((one, other))
    (value,) = to_calendar(f"{first}-{last}/{step} * * * *")
    assert [int(minute) for minute in value.split(":")[1].split(",")] == list(range(first, last + 1, step))


@given(st.lists(st.text("0127*/-,?sun\u00b2", min_size=1, max_size=4) | st.just("*"), min_size=5, max_size=5))
def test_any_fields_give_a_schedule_or_a_message(fields):
    with contextlib.suppress(SlipwayError):
        assert to_calendar(" ".join(fields))
