import threading

from sqlalchemy import event


def test_dashboard_statistics(course, answer_key):
    course.publish()
    course.submit("ann", e="9.00000")
    course.submit("ann", **{**answer_key, "k": "Text."})
    course.submit("bob", e="9.00000", d=answer_key["d"])
    dashboard = course.get_dashboard()
    assert (dashboard.enrolled, dashboard.started) == (3, 2)
    assert (dashboard.submissions, dashboard.to_mark) == (3, 1)
    assert (dashboard.mean, dashboard.median) == (7.75, 7.75)
    student_counts = [score_bin.students for score_bin in dashboard.distribution]
    assert student_counts == [0, 1, 0, 0, 0, 0, 1, 0]
    parts = {
        part.part: (part.attempted, part.pass_rate, part.mean_attempts) for part in dashboard.parts
    }
    assert [parts[part] for part in "adek"] == [(1, 1, 1), (2, 1, 1), (2, 0.5, 1.5), (1, None, 1)]
    (cause,) = dashboard.causes
    assert (cause.id, cause.parts, cause.students, cause.fixed) == ("noise-variance", ["e"], 1, 1)


def test_query_count_is_independent_of_class_size(course, answer_key):
    course.publish()
    thread_ids = []  # One for each query. Background threads query too.
    engine = course.services.database.engine
    event.listen(engine, "before_execute", lambda *_: thread_ids.append(threading.get_ident()))
    counts = []
    for size in (0, 30):
        names = [f"s{n}" for n in range(size)]
        course.enrol(*names)
        for future in [course.submit_async(name, answer_key) for name in names]:
            future.result(60)
        thread_ids.clear()
        assert course.get_dashboard().started == size
        counts.append(thread_ids.count(threading.get_ident()))
    assert counts == [6, 6]  # Three for the grade records, and three for the grading status.
