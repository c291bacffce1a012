"""A mock LMS on loopback that validates requests, and responds like Moodle or Canvas.

Any other product family gets Canvas's paths and status codes.
"""

import json
import random
import re
import secrets
import threading
import time
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

AGS_SCOPE_PREFIX = "https://purl.imsglobal.org/spec/lti-ags/scope/"
NRPS_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
SCOPES = [
    AGS_SCOPE_PREFIX + name
    for name in ("score", "result.readonly", "lineitem", "lineitem.readonly")
]
CANVAS_SUBMISSION = "https://canvas.instructure.com/lti/submission"
PATHS = {
    "moodle": ("/mod/lti/auth.php", "/mod/lti/token.php", "/mod/lti/certs.php"),
    "canvas": ("/api/lti/authorize_redirect", "/login/oauth2/token", "/api/lti/security/jwks"),
}
SESSION_COOKIE = "MoodleSession=1"
SESSION_PATHS = ("/mod/lti/auth.php", "/return")


@cache
def get_rsa_key(name):
    return jwt.Key.load(rsa.generate_private_key(65537, 2048), "RS256")


def render_auto_submit_form(action, fields):
    inputs = "".join(f'<input name="{k}" value="{escape(v)}">' for k, v in fields.items())
    form = f'<form method="post" action="{escape(action)}">{inputs}</form>'
    return f"{form}<script>document.forms[0].submit()</script>"


class RequestRejectedError(Exception):
    def __init__(self, status, reason=""):
        self.status, self.reason = status, reason

    def to_response(self, family):
        if family == "moodle":
            return self.status, {"status": self.status, "reason": self.reason}, {}
        return self.status, {"errors": {"message": self.reason}}, {}


def require(condition, status, reason):
    if not condition:
        raise RequestRejectedError(status, reason)


@dataclass
class MockGrade:
    score: float | None = None
    written_at: float = 0
    by_teacher: bool = False
    locked: bool = False
    attempts: int = 0
    excused: bool = False
    comment: str | None = None
    submitted_at: str | None = None
    # Moodle reports a result out of the column's maximum at the time of the last write.
    written_maximum: float | None = None


@dataclass
class MockLineItem:
    client: str
    maximum: float = 100
    link: str | None = None
    tag: str = ""
    published: bool = True
    added_by_tool: bool = False
    max_attempts: float = float("inf")
    grades: dict = field(default_factory=dict)

    def get_grade(self, user):
        return self.grades.setdefault(user, MockGrade())

    def rescale(self, maximum):
        """Change a Moodle activity's maximum, which rescales the grades that the tool sent."""
        for grade in self.grades.values():
            grade.score = round(grade.score * maximum / self.maximum, 5)
        self.maximum = maximum


@dataclass
class RecordedRequest:
    kind: str
    client: str | None
    body: object
    status: int
    timestamp: float


class StrictLms:
    """`tool_keys` maps a client id to the tool's PEM, or to the URL of its key set."""

    def __init__(self, family, issuer=None):
        self.family = family
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.lms = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.issuer = issuer or (
            self.url if family == "moodle" else "https://canvas.instructure.com"
        )
        self.paths = PATHS.get(family, PATHS["canvas"])
        self.auth_url, self.token_url, self.keys_url = (self.url + path for path in self.paths)
        self.audience, self.service_origin = self.token_url, self.url
        self.kid = "first"
        self.tool_keys, self.tokens, self.line_items, self.rosters, self.launches = (
            {},
            {},
            {},
            {},
            {},
        )
        self.pages, self.requests, self.non_students, self._used_token_ids = {}, [], set(), set()
        self.faults = {}
        self.failure_rate, self.clock_skew_seconds, self.rng = 0.0, 0, random.Random(1)
        self._lock = threading.Lock()
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def sign(self, claims, key=None, **headers):
        return jwt.encode(
            claims, get_rsa_key(key or self.kid), "RS256", {"kid": self.kid, **headers}
        )

    def build_service_url(self, path):
        if self.family != "moodle":
            return f"{self.service_origin}/api/lti{path}"
        path += "/lineitem" if path.startswith("/lineitems/") else ""
        return f"{self.url}/mod/lti/services.php{path}" + "?type_id=3" * ("lineitems" in path)

    def list_requests(self, kind):
        return [request for request in self.requests if request.kind == kind]

    def verify_tool_jwt(self, token, client, audience):
        """Verify a JWT from the tool with no clock leeway, as Moodle does."""
        key = self.tool_keys[client]
        if key.startswith("http"):
            published = jwt.PyJWKSet.from_dict(httpx.get(key, trust_env=False).json())
            key = published[jwt.get_unverified_header(token)["kid"]]
        else:
            key = jwt.Key.load(key, "RS256")
        options = {"require": ["iat", "exp"]}
        claims = jwt.decode(token, key, ["RS256"], options, audience=audience, issuer=client)
        assert claims["iat"] <= time.time() - 3, "not backdated"
        return claims

    def handle_request(self, method, target, headers, raw_body):
        """Return `(status, body, headers)`, or None to disconnect.

        Each request consumes one entry of `faults[kind]`: a status, a response, a disconnect mode,
        None for no fault, or a function that returns one of these.
        """
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        if self.family == "moodle" and path in SESSION_PATHS and SESSION_COOKIE not in str(headers):
            posted = dict(parse_qsl(raw_body.decode()))
            if "repost" in posted:
                return 403, "You are not logged in.", {}
            # A request from another site has no cookie, so Moodle has the browser repeat it.
            return 200, render_auto_submit_form(target, posted | {"repost": "true"}), {}
        if path in self.pages:
            page = self.pages[path]
            session_headers = {"Set-Cookie": f"{SESSION_COOKIE}; Path=/; SameSite=Lax"}
            return page(headers, raw_body) if callable(page) else (200, page, session_headers)
        kinds = dict(zip(self.paths, ("auth", "token", "keys"), strict=True))
        kind = kinds.get(path) or path.rpartition("/")[2]
        form = headers.get("Content-Type") == "application/x-www-form-urlencoded"
        body = dict(parse_qsl(raw_body.decode())) if form else json.loads(raw_body or "null")
        with self._lock:
            fault = self.faults[kind].pop(0) if self.faults.get(kind) else None
            if kind not in ("auth", "keys") and self.rng.random() < self.failure_rate:
                fault = self.rng.choice(
                    [500, 502, 503, "disconnect", "disconnect after processing"]
                )
        if callable(fault):
            fault = fault()
        client = self.tokens.get(headers.get("Authorization", "")[7:], (None,))[0]
        try:
            if isinstance(fault, int):
                raise RequestRejectedError(fault, "injected fault")
            require(headers.get("User-Agent"), 403, "no User-Agent")
            require(hasattr(self, f"_handle_{kind}"), 404, "no such page")
            with self._lock:
                response = fault
                if fault in (None, "disconnect after processing"):
                    response = getattr(self, f"_handle_{kind}")(method, path, query, headers, body)
        except RequestRejectedError as error:
            response = error.to_response(self.family)
        response = None if isinstance(fault, str) else response
        self.requests.append(
            RecordedRequest(kind, client, body, response[0] if response else 0, time.time())
        )
        return response

    def _handle_keys(self, *_):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(
            get_rsa_key(self.kid).prepared.public_key(), as_dict=True
        )
        return 200, {"keys": [key | {"kid": self.kid, "alg": "RS256", "use": "sig"}]}, {}

    def _handle_auth(self, method, path, query, headers, body):
        """As in Moodle, a hint works only once."""
        fixed = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post"}
        require(fixed.items() <= query.items() and query["prompt"] == "none", 400, "bad request")
        require(query.get("lti_message_hint") in self.launches, 400, "unknown hint")
        expected, create_id_token = self.launches.pop(query["lti_message_hint"])
        require(expected.items() <= query.items(), 400, f"expected {expected}")
        fields = {"id_token": create_id_token(query["nonce"]), "state": query["state"]}
        return 200, render_auto_submit_form(query["redirect_uri"], fields), {}

    def _handle_token(self, method, path, query, headers, body):
        require(body["grant_type"] == "client_credentials", 400, "unsupported_grant_type")
        require(body["client_assertion_type"].endswith(":jwt-bearer"), 400, "invalid_request")
        client = jwt.decode(body["client_assertion"], options={"verify_signature": False})["sub"]
        try:
            claims = self.verify_tool_jwt(body["client_assertion"], client, self.audience)
        except jwt.PyJWTError, KeyError:
            return 400, {"error": "Signature verification failed"}, {}
        require(claims["jti"] not in self._used_token_ids, 400, "replayed")
        self._used_token_ids.add(claims["jti"])
        token = secrets.token_hex(16)
        self.tokens[token] = client, body["scope"].split()
        response = {"access_token": token, "token_type": "Bearer", "expires_in": 3600}
        return 200, response, {"Set-Cookie": f"session={client}"}

    def _authenticate_client(self, query, headers, *scopes):
        client, granted = self.tokens.get(headers.get("Authorization", "")[7:], (None, []))
        require(set(scopes) & set(granted), 401, "no valid token")
        require("Cookie" not in headers, 400, "another school's cookie")
        has_type_id = self.family != "moodle" or NRPS_SCOPE in scopes or query.get("type_id") == "3"
        require(has_type_id, 401, "no type_id")
        return client

    def _get_line_item(self, path, client):
        line_item = self.line_items.get(path.partition("/lineitems/")[2].split("/")[0])
        require(line_item, 404, "no such line item")
        require(line_item.client == client, 403, "another tool's line item")
        return line_item

    def _handle_scores(self, method, path, query, headers, score):
        line_item = self._get_line_item(
            path, self._authenticate_client(query, headers, AGS_SCOPE_PREFIX + "score")
        )
        require(headers["Content-Type"] == "application/vnd.ims.lis.v1.score+json", 400, "type")
        require(re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d+[+Z].*", score["timestamp"]), 400, "stamp")
        timestamp = datetime.fromisoformat(score["timestamp"]).timestamp()
        grade, scaled_score = line_item.get_grade(score["userId"]), score.get("scoreGiven")
        scaled_score = scaled_score and scaled_score / score["scoreMaximum"] * line_item.maximum
        if self.family == "moodle":
            require(score["userId"] not in self.non_students, 400, "Incorrect score received")
            require(int(timestamp) > int(grade.written_at), 409, "Refusing an earlier timestamp")
            require(not grade.locked, 500, "")
            # Only an activity's own column keeps a teacher's grade or feedback, as an override.
            if line_item.added_by_tool or not grade.by_teacher:
                grade.comment, grade.score = score.get("comment"), None
                if score["gradingProgress"] == "FullyGraded":
                    grade.score = round(min(scaled_score, line_item.maximum), 5)
            grade.written_maximum = line_item.maximum
            grade.written_at = time.time() + self.clock_skew_seconds
            return 200, b"", {}
        require(score["userId"] not in self.non_students, 422, "User is not a student")
        require(line_item.published, 422, "This assignment is still unpublished")
        require(
            timestamp >= grade.written_at, 400, "Provided timestamp before last updated timestamp"
        )
        flags = score.get(CANVAS_SUBMISSION, {})
        if flags.get("new_submission", True):
            message = "The maximum number of allowed attempts has been reached for this submission"
            require(grade.attempts < line_item.max_attempts, 422, message)
            grade.attempts += 1
            grade.submitted_at = score.get("submission", {}).get("submittedAt")
        if not (flags.get("prioritize_non_tool_grade") and grade.score is not None):
            grade.score, grade.by_teacher, grade.excused = scaled_score, False, False
        grade.written_at = timestamp
        return 200, {"resultUrl": path}, {}

    def _handle_results(self, method, path, query, headers, body):
        line_item = self._get_line_item(
            path, self._authenticate_client(query, headers, AGS_SCOPE_PREFIX + "result.readonly")
        )
        results = []
        for user, grade in line_item.grades.items():
            # Canvas creates a result when a score changes, so an excusal alone creates none.
            has_result = grade.written_at or grade.score is not None
            has_result = has_result or (self.family == "moodle" and grade.by_teacher)
            if has_result and query.get("user_id", user) == user:
                results.append({"userId": user})
                if grade.score is not None:
                    results[-1] |= {
                        "resultScore": grade.score,
                        "resultMaximum": grade.written_maximum or line_item.maximum,
                        "comment": grade.comment,
                    }
        return 200, results, {}

    def _handle_lineitem(self, method, path, query, headers, body):
        client = self._authenticate_client(query, headers, AGS_SCOPE_PREFIX + "lineitem")
        require(method == "DELETE" and self._get_line_item(path, client).added_by_tool, 400, "")
        del self.line_items[path.split("/")[-2]]
        return 204, b"", {}

    def _handle_lineitems(self, method, path, query, headers, definition):
        scopes = [
            AGS_SCOPE_PREFIX + "lineitem",
            *([AGS_SCOPE_PREFIX + "lineitem.readonly"] if method == "GET" else []),
        ]
        client = self._authenticate_client(query, headers, *scopes)
        if method == "POST":
            link = definition.get("resourceLinkId")
            require(self.family == "moodle" or not link, 404, "the link has no assignment")
            name = f"made{secrets.token_hex(4)}"
            self.line_items[name] = MockLineItem(
                client, definition["scoreMaximum"], link, definition["tag"], added_by_tool=True
            )
            return 201, definition | {"id": self.build_service_url(f"/lineitems/{name}")}, {}
        line_items = [
            {"id": self.build_service_url(f"/lineitems/{name}"), "tag": line_item.tag}
            | {"scoreMaximum": line_item.maximum}
            | ({"resourceLinkId": line_item.link} if line_item.link else {})
            for name, line_item in self.line_items.items()
            if line_item.client == client
        ]
        return 200, line_items, {}

    def _handle_memberships(self, method, path, query, headers, body):
        self._authenticate_client(query, headers, NRPS_SCOPE)
        expected = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
        require(headers["Accept"] == expected, 400, "wrong Accept")
        members, start = self.rosters.get(path.split("/")[-2], []), int(query.get("from", 0))
        next_link = f'<{self.url}{path}?from={start + 50}>; rel="next"'
        links = {"Link": f'<{self.url}{path}>; rel="first", {next_link}'}
        has_next_page = start + 50 < len(members)
        return 200, {"members": members[start : start + 50]}, links if has_next_page else {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        raw_body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.lms.handle_request(self.command, self.path, self.headers, raw_body)
        if response is None:
            return
        status, body, headers = response
        kind = "text/html" if isinstance(body, str) else "application/json"
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        try:
            self.send_response(status)
            for name, value in {"Content-Type": kind, **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # The tool timed out, or was killed.

    def do_DELETE(self):
        self.do_GET()

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
