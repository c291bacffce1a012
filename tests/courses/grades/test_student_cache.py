from seedgrade.courses.grades.grade_service import CourseGradeRecords
from seedgrade.courses.grades.student_cache import map_students
from tests.courses.course_fixture import ADMIN


def test_only_results_with_a_changed_input_are_computed_again(quiz):
    computed_ids = []

    def describe_student(config, student, state, suffix):
        computed_ids.append(student.id)
        return f"{student.name} {state.submissions} {config.max_score:g}{suffix}"

    def describe_class(suffix=""):
        computed_ids.clear()
        context = quiz.services.dashboards._context
        records = CourseGradeRecords.load(context, ADMIN, "stats", "quiz")
        return map_students(records, describe_student, suffix), len(computed_ids)

    assert describe_class() == (["00429 0 7", "Ann 0 7", "Bob 0 7"], 3)
    assert describe_class() == (["00429 0 7", "Ann 0 7", "Bob 0 7"], 0)
    quiz.submit("ann", a=111)
    assert describe_class() == (["00429 0 7", "Ann 1 7", "Bob 0 7"], 1)
    quiz.services.roster.edit_member(ADMIN, "stats", "bob", name="Rob")
    quiz.services.roster.remove_member(ADMIN, "stats", "00429")
    assert describe_class() == (["Ann 1 7", "Rob 0 7"], 1)
    quiz.publish(points={"a": 3})
    assert describe_class() == (["Ann 1 8", "Rob 0 8"], 2)
    assert describe_class("!") == (["Ann 1 8!", "Rob 0 8!"], 2)
