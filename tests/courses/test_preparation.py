from seedgrade.catalog import Catalog
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.preparation.student_keys import StudentKeys, find_student_keys
from seedgrade.grading.sources.reference_source import ReferenceSolution
from tests.courses.course_fixture import write_quiz


def get_prepared_keys(course):
    with course.services.database.read() as connection:
        config = get_offering_config(connection, "stats", course.assignment)
        loaded_assignment = course.services.assignments.get_offered(config)
        contents = find_student_keys(connection, config, loaded_assignment, course.tokens)
    return {student_id: StudentKeys.parse(content) for student_id, content in contents.items()}


def test_prepared_keys_equal_computed_ones_and_warm_a_new_process(course, hw1, monkeypatch):
    course.publish(seeds="personal")
    course.services.preparer.prepare_offerings()
    prepared = get_prepared_keys(course)
    assert prepared.keys() == {"ann", "bob", "00429"}
    seeds = prepared["ann"].seeds
    answers = hw1.grader.compute_answer_key(seeds, "numpy")
    assert prepared["ann"].are_correct(hw1, answers)
    assert not prepared["bob"].are_correct(hw1, answers)
    assert course.submit("ann", **answers).grade == 12
    assert course.get_student_assignment("ann").seeds == seeds

    expected_keys = hw1.grader.cache.create_context(seeds).get_route_keys().by_route
    cold_hw1 = Catalog().get("hw1")
    prepared["ann"].fill_cache(cold_hw1)
    monkeypatch.delattr(ReferenceSolution, "compute_route_keys")
    actual_keys = cold_hw1.grader.cache.create_context(seeds).get_route_keys().by_route
    assert list(actual_keys.items()) == list(expected_keys.items())


def test_prepared_keys_end_with_their_version_or_the_release(quiz, tmp_path, caplog):
    quiz.publish(seeds="personal")
    quiz.services.preparer.prepare_offerings()
    quiz.restart(write_quiz(tmp_path / "assignments", key=222))
    assert get_prepared_keys(quiz) == {}
    assert quiz.submit("ann", a=222).grade == 2
    quiz.apply_regrade()
    quiz.services.preparer.prepare_offerings()
    assert get_prepared_keys(quiz)["ann"].by_route["r"]["a"] == (222,)
    with quiz.create_replica(quiz.services.catalog) as replica:
        replica.workers.submit = None  # A replica finds everything in the database.
        replica.preparer.prepare_offerings()
    assert "could not be prepared" not in caplog.text
    quiz.release_solution()
    quiz.services.preparer.prepare_offerings()
    assert get_prepared_keys(quiz) == {}
