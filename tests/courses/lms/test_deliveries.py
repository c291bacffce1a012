from concurrent.futures import ThreadPoolExecutor

from seedgrade.courses.lms import deliveries


def test_lease_is_exclusive_until_it_expires(lms_course):
    lms_course.submit_as_lms_student(a=1.5)
    with ThreadPoolExecutor(4) as pool:
        (first,) = [
            delivery
            for claimed in pool.map(lambda name: lms_course.claim_deliveries(name), "abcd")
            for delivery in claimed
        ]
    lms_course.submit_as_lms_student(a=111)
    assert lms_course.claim_deliveries(after_seconds=5) == []
    lms_course.lms.deliveries.renew_leases([first])
    assert lms_course.claim_deliveries(after_seconds=5) == []
    (second,) = lms_course.claim_deliveries("worker-2", after_seconds=2)
    assert (first.score, second.score, second.timestamp > first.timestamp) == (0, 2, True)
    lms_course.lms.deliveries.mark_delivered(first)
    assert lms_course.get_link_status().delivered == 0


def test_change_during_delivery_is_sent_after_resend_delay(lms_course):
    lms_course.submit_as_lms_student(a=1.5)
    (first,) = lms_course.claim_deliveries()
    lms_course.submit_as_lms_student(a=111)
    lms_course.lms.deliveries.mark_delivered(first)
    assert lms_course.claim_deliveries(after_seconds=1) == []
    assert [delivery.score for delivery in lms_course.claim_deliveries(after_seconds=0.2)] == [2]


def test_retries_back_off_and_stop_after_about_one_day(lms_course):
    lms_course.submit_as_lms_student(a=111)
    delays = []
    while claimed := lms_course.claim_deliveries(after_seconds=max(delays[-1], 2) if delays else 0):
        lms_course.lms.deliveries.schedule_retry(claimed[0], "It is down.")
        link = lms_course.get_link_status()
        delays += [(row.due_at - lms_course.now).total_seconds() for row in link.waiting]
    assert delays[0] < 2
    assert delays[-1] == 3600
    assert len(delays) + 1 == deliveries.MAX_DELIVERY_ATTEMPTS
    assert 20 < sum(delays) / 3600 < 30
    assert "60 times" in link.parked[0].problem
