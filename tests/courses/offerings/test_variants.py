import json

import pytest

from seedgrade.catalog.variant import Variant
from seedgrade.courses import InvalidValueError
from seedgrade.courses.offerings.variant_values import normalize_variant
from tests.api.course_client import ADMIN_HEADERS, add_staff, assert_problem, create_course
from tests.support.compiled import build_archive
from tests.support.servers import build_auth_headers

COURSE = "/api/v1/courses/stat"
SPRING = f"{COURSE}/assignments/spring"
CHECK = "/api/v1/assignments/hw1/check"
NEW_SEEDS = {"train": 711, "test": 712, "replication": 713}


class VariantCourse:
    def __init__(self, client):
        self.client = client
        self.ann = build_auth_headers(create_course(client, "stat", seeds="personal")["ann"])

    def put(self, url=SPRING, **fields):
        body = {"base": "hw1", "seeds": "shared", **fields}
        return self.client.put(url, json=body, headers=ADMIN_HEADERS)

    def get(self, url):
        return self.client.get(url, headers=ADMIN_HEADERS).raise_for_status().json()

    def submit(self, **answers):
        body = {"answers": answers}
        return self.client.post(f"{SPRING}/submissions", json=body, headers=self.ann).json()


@pytest.fixture
def variants(make_app):
    return VariantCourse(make_app())


def test_handout_key_diagnosis_and_solution_follow_a_variant(variants, hw1):
    values = {"seed_values": NEW_SEEDS, "settings": {"sigma": 2.5}}
    values["part_settings"] = {"j": {"n": 200}, "g": {"n": 60}}
    offering = variants.put(title="Spring", **values).raise_for_status().json()
    assert (offering["title"], offering["base"]) == ("Spring", "hw1")

    handout = variants.get(SPRING)["handout"]["parts"]
    assert "**711**" in handout["b"]
    assert r"\sigma = 2.5" in handout["b"]
    assert r"$n = 200$ and $\sigma = 4$" in handout["j"]
    assert "use `n` = 60" in handout["g"]
    assert "For this part only" not in handout["j"]
    solution = variants.get(f"{SPRING}/solution")
    for statement in ("seed_train <- 711", "sigma <- 2.5", "n_j <- 200", "\nn <- 60"):
        assert statement in solution["code"]
    assert hw1.assignment.parts["j"].settings["n"] == 300

    assert variants.submit(**solution["key"])["score"] == 12
    report = variants.submit(e=solution["key"]["e"] / 2.5)["parts"]["e"]
    assert "variance" in report["causes"][0]["message"]

    assert "another id" in assert_problem(variants.put(settings={"sigma": 2}), 409)
    assert variants.put(title="Autumn", **values).json()["title"] == "Autumn"
    variants.put(base=None, max_attempts=3).raise_for_status()
    assert variants.get(f"{SPRING}/variant") == {"base": "hw1", "title": "Autumn", **values}
    assert not variants.get(f"{SPRING}/dashboard")["needs_regrade"]


def test_invalid_variants_are_refused_with_the_reason(variants):
    for fields, reason in [
        ({"settings": {"replications": 10**7}}, "too costly"),
        ({"part_settings": {"j": {"n": 10**9}}}, "too costly"),
        ({"settings": {"n": 0}}, "no answer key"),
        ({"settings": {"n": 2}}, "no answer key"),
        ({"settings": {"n": -5}}, "no answer key"),
        ({"settings": {"n": 50.5}}, "no answer key"),
        ({"settings": {"replications": 0}}, "no answer key"),
        ({"settings": {"sigma": -1}}, "no answer key"),
        ({"settings": {"sigma": 0}}, "no answer key"),
        ({"settings": {"sigma": "large"}}, "sigma must be a number"),
        ({"settings": {"sigma": None}}, "sigma must be a number"),
        ({"settings": {"coefficients": [1, 2]}}, "3 values"),
        ({"settings": {"sd": 2}}, "has no setting"),
        ({"part_settings": {"k": {"n": 5}}}, "has no computed part"),
        ({"part_settings": {"e": {"n": 5}}}, "Part e has no setting"),
        ({"seed_values": {"train": 2**31}}, "whole number"),
        ({"seed_values": {"training": 1}}, "has no seed"),
        ({"title": "x" * 201}, "title"),
        ({"base": "hw9"}, "base must be"),
        ({"base": None, "title": "Spring"}, "with base"),
        ({"base": "classification", "settings": {"ks": [1, 2, 3, 4, 5]}}, "named after it"),
    ]:
        assert reason in assert_problem(variants.put(**fields), 422), fields
    assert "new id" in assert_problem(variants.put(f"{COURSE}/assignments/resampling"), 409)
    assert [offering["id"] for offering in variants.get(f"{COURSE}/assignments")] == ["hw1"]


@pytest.mark.parametrize("text", ["1, -2, 0.5", "c(1, -2, .5)", "[1,−2,5e-1]"])
def test_typed_settings_equal_their_json_form(hw1, text):
    variant = Variant("hw1", " ", {"test": "612"}, {"coefficients": text, "n": "80.0"})
    expected = Variant("hw1", settings={"coefficients": (1, -2.0, 0.5), "n": 80})
    assert repr(normalize_variant(hw1, variant)) == repr(expected)
    with pytest.raises(InvalidValueError, match="3 values"):
        normalize_variant(hw1, Variant("hw1", settings={"coefficients": f"{text}, 1"}))


def test_a_live_variant_is_protected_from_practice_and_from_a_release(variants):
    client = variants.client
    staff = build_auth_headers(add_staff(client, "stat", "ta"))
    # No value is equal, but a diagnosis of "sigma = 2" would confirm the variant's key.
    variants.put(settings={"sigma": 2.2}).raise_for_status()
    assert client.post(CHECK, json={"answers": {"e": 1.5}}).status_code == 403
    assert client.put(f"{COURSE}/assignments/hw1/release", headers=staff).status_code == 409

    variants.put(seed_values={"train": 1, "test": 123, "replication": 42}).raise_for_status()
    answer = variants.get(f"{SPRING}/solution")["key"]["e"]
    report = client.post(CHECK, json={"answers": {"e": answer}}).raise_for_status().json()
    assert report["parts"]["e"]["causes"] == []
    client.put(f"{COURSE}/assignments/hw1/release", headers=staff).raise_for_status()


def test_a_variant_of_an_upload_changes_only_the_title_and_follows_new_versions(variants):
    def upload(**options):
        files = {"file": build_archive(**options).content}
        variants.client.put(f"{COURSE}/compiled/diabetes", files=files, headers=ADMIN_HEADERS)

    upload()
    assert "compiled" in assert_problem(variants.put(base="diabetes", settings={"n": 1}), 422)
    version = variants.put(base="diabetes", title="Second run").json()["version"]
    upload(title="Corrected")
    offering = variants.get(SPRING)["offering"]
    assert offering["title"] == "Second run"
    assert offering["version"] != version
    response = variants.client.delete(f"{COURSE}/compiled/diabetes", headers=ADMIN_HEADERS)
    assert response.status_code == 409


def test_the_command_changes_only_the_values_given(variants, seedgrade):
    variants.put(settings={"sigma": 2.5}, part_settings={"i": {"n": 40}}).raise_for_status()
    options = "--part-setting j.n=200 --part-setting i.n=none --seed-value train=711"
    result = seedgrade("assignment", "publish", "stat", "spring", *options.split())
    assert result.returncode == 0, result.stderr
    variant = variants.get(f"{SPRING}/variant")
    assert json.dumps(variant["part_settings"]) == '{"j": {"n": 200}}'
    assert (variant["settings"], variant["seed_values"]) == ({"sigma": 2.5}, {"train": 711})
