import json
import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from seedgrade.cli import create_cli
from seedgrade.errors import UserError
from tests.lti.live_platform import open_live_lti_fixture
from tests.lti.lti_fixture import NRPS_CLAIM


@pytest.fixture
def run_lti(tmp_path):
    def run(*arguments, **env):
        env = {"SEEDGRADE_DATA_DIR": str(tmp_path / "data"), **env}
        result = CliRunner().invoke(
            create_cli(), ["lti", *arguments], env=env, catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_documented_moodle_commands_work_end_to_end(serve, create_lms, run_lti):
    lms, server = create_lms("moodle"), serve()
    env = {"SEEDGRADE_DATA_DIR": str(server.data_dir), "SEEDGRADE_PUBLIC_URL": server.url}
    output = run_lti("setup", **env)
    assert f"{server.url}/lti/login" in output
    lms.tool_keys["tool"] = re.search("(?s)-----BEGIN.*", output)[0]
    run_lti("add", "--moodle", f"{lms.url}/", "--client-id", "tool", **env)

    with open_live_lti_fixture(server, lms) as lti:
        lms.rosters["2"] = [
            {"user_id": user_id, "roles": ["Learner"]} for user_id in ("ann", "bob")
        ]
        roster = {NRPS_CLAIM: {"context_memberships_url": lms.build_service_url("/2/memberships")}}
        lti.open_course("ann", changes=roster)
        assert json.loads(run_lti("list", "--json", **env))[0]["courses"] == [lti.course]
        assert "Students in the LMS: 2." in run_lti("sync", lti.course, **env)
        lms.non_students.add("ann")
        lti.set_override("ann", 5)
        lti.wait_for_outbox()
        assert re.search("ann .* parked .*400", run_lti("status", lti.course, **env))
        lms.non_students.clear()
        assert "1 grade will" in run_lti("resend", lti.course, **env)
        assert lti.wait_for_score("ann") == 5

        lms.faults["results"] = [403] * 2
        lti.set_override("ann", 4)
        lti.wait_for_outbox()
        command = re.search("run: seedgrade lti (.*)", run_lti("status", lti.course, **env))[1]
        run_lti(*command.split(), **env)
        assert lti.wait_for_score("ann") == 4

        lms.tool_keys["tool"] = run_lti("key", "--next", **env)
        run_lti("rotate", **env)
        assert run_lti("key", **env) == lms.tool_keys["tool"]
        lms.tokens.clear()
        lti.set_override("bob", 6)
        assert lti.wait_for_score("bob") == 6

        assert " off " in run_lti("change", "1", "--off", **env)
        assert lti.api.post("/lti/login", data=lti.build_login_fields()).status_code == 404


def test_canvas_is_registered_by_url_and_accepts_rotated_keys(serve, create_lms, run_lti):
    lms, server = create_lms("canvas"), serve()
    env = {"SEEDGRADE_DATA_DIR": str(server.data_dir), "SEEDGRADE_PUBLIC_URL": server.url}
    configuration = json.loads(run_lti("canvas-json", **env))
    (placement,) = configuration["extensions"][0]["settings"]["placements"]
    assert placement["placement"] == "assignment_selection"
    lms.tool_keys["tool"] = configuration["public_jwk_url"]
    run_lti("add", "--canvas", lms.url, "--client-id", "tool", "--deployment", "1", **env)
    with open_live_lti_fixture(server, lms) as lti:
        assert lti.api.get("/lti/canvas.json").json() == configuration
        assert lti.api.get("/lti/jwks").json() == json.loads(run_lti("key", "--jwks", **env))
        run_lti("rotate", "--leaked", **env)
        lti.open_course("ann").set_override("ann", 5)
        assert lti.wait_for_score("ann") == 5
        assert lti.api.get(run_lti("invite", **env).strip()).status_code == 200


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--moodle", "http://moodle.example.edu"], "must use HTTPS"),
        (["--moodle", "moodle.example.edu"], "not an absolute URL"),
        (["--issuer", "x"], "--auth-url, --token-url, --keys-url"),
        (["--canvas", "https://a.example", "--token-url", "http://b.example"], "must use HTTPS"),
    ],
)
def test_invalid_registration_reports_cause(run_lti, arguments, reason):
    with pytest.raises(UserError, match=reason):
        run_lti("add", "--client-id", "tool", *arguments)


@pytest.mark.parametrize("path", ["", "/", "/mod/lti/certs.php"])
def test_moodle_endpoint_url_is_normalized_to_site_url(run_lti, path):
    run_lti("add", "--moodle", f"https://example.edu/moodle{path}", "--client-id", "tool")
    assert json.loads(run_lti("list", "--json"))[0]["issuer"] == "https://example.edu/moodle"


def test_app_import_does_not_load_lti_libraries():
    code = "import sys, seedgrade.app; print({'httpx', 'jwt', 'cryptography'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
