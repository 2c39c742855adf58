from neo_tui.services.alarm import Alarm


def test_rings_before_a_sleep_end_that_sleep_and_no_other():
    alarm = Alarm()
    assert not alarm.sleep(0)
    alarm.ring()
    alarm.ring()
    assert [alarm.sleep(0), alarm.sleep(0)] == [True, False]
