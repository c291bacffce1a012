import json

import pytest

from tests.api.course_client import ADMIN_HEADERS, create_course
from tests.api.flaky_proxy import run_flaky_proxy
from tests.support.servers import build_auth_headers, find_free_port

# What a student has in their workspace after doing the homework.
WORKSPACE_CODE = """
invisible(capture.output(source(Sys.getenv("SOLUTION"))))
mse <- model_mse(train, test)
degree <- apply(errors, 1, which.min)
best <- names(formulas)[degree]
"""
OBJECTS = {
    "named vector": ("d", "mse"),
    "named vector, in another order": ("d", "rev(mse)"),
    "bare vector": ("d", "unname(mse)"),
    "rounded vector": ("d", "round(mse, 2)"),
    "scalar": ("e", "answers$e"),
    "named scalar": ("e", "c(mse = answers$e)"),
    "1 x 1 matrix": ("e", "matrix(answers$e)"),
    "part a": ("a", "f(2)"),
    "part c": ("c", "model_mse(train, train)"),
    "list": ("d", "as.list(mse)"),
    "bare list": ("d", "unname(as.list(mse))"),
    "table": ("g", "table(best)"),
    "table of degrees": ("g", "table(degree)"),
    "table of a factor": ("g", "table(factor(best, names(formulas)))"),
    "shares": ("g", "prop.table(table(best))"),
    "tapply": ("g", "tapply(best, best, length)"),
    "table as a data frame": ("g", "as.data.frame(table(best))"),
    "matrix": ("f", "errors"),
    "bare matrix": ("f", "unname(errors)"),
    "matrix from replicate": ("f", "t(errors)"),
    "one-row matrix": ("d", "t(mse)"),
    "one-column matrix": ("d", "cbind(mse)"),
    "data frame": ("f", "as.data.frame(errors)"),
    "data frame with row names": ("d", "data.frame(mse = rev(mse))"),
    "train beside test": ("d", "data.frame(degree = 1:3, mse_train = 1:3 + 0.5, mse_test = mse)"),
    "long tibble": ("d", "tibble::tibble(model = factor(names(mse)), mse = mse)"),
    "one-row tibble": ("g", "tibble::tibble(Linear = 28L, Quadratic = 65L, Cubic = 7L)"),
    "tibble": ("f", "tibble::as_tibble(errors)"),
}


@pytest.fixture(scope="module")
def run_with_client(rscript, server, hw1, tmp_path_factory):
    """Runs R code with the client loaded, in a workspace that holds the homework's results."""
    directory = tmp_path_factory.mktemp("r")
    (directory / "solution.R").write_text(hw1.render_r_solution())
    saved = directory / "work.RData"
    rscript(f'{WORKSPACE_CODE}save.image("{saved}")', SOLUTION=str(directory / "solution.R"))

    def run(code, url=server.url, **env):
        start = f'options(warn = 2); load("{saved}"); source("{url}/client.R")\n'
        return rscript(start + code, no_proxy="127.0.0.1", **env)

    return run


def catch_r_error(call):
    return f"cat(tryCatch({call}, error = conditionMessage), '\\n')\n"


def test_the_whole_solution_is_correct(run_with_client):
    output = run_with_client(
        'report <- check("hw1", answers); cat(sapply(report$parts, `[[`, "status"))'
    )
    assert output.splitlines()[-1].split() == ["correct"] * 10 + ["missing"]


@pytest.mark.parametrize("function_name", ["check", "submit"])
def test_every_kind_of_object(run_with_client, serve, server, function_name):
    if function_name == "submit":
        server = serve()
    token = (
        create_course(server.create_client(), "stat")["ann"] if function_name == "submit" else ""
    )
    calls = ", ".join(
        f'`{name}` = {function_name}("hw1", {part} = {value})$parts[["{part}"]]'
        for name, (part, value) in OBJECTS.items()
    )
    code = f"""invisible(capture.output(parts <- list({calls})))
               cat(jsonlite::toJSON(parts, auto_unbox = TRUE))"""
    parts = json.loads(run_with_client(code, url=server.url, SEEDGRADE_TOKEN=token))
    assert len(parts) == len(OBJECTS)
    statuses = {name: part["status"] for name, part in parts.items() if part["status"] != "correct"}
    assert statuses == ({"rounded vector": "invalid"} if function_name == "submit" else {})


def test_solutions_in_r_earn_full_marks_on_personal_seeds(rscript, serve, catalog, tmp_path):
    server = serve()
    client = server.create_client()
    token = create_course(client, "stat", seeds="personal")["ann"]
    for loaded in catalog.list_assignments():
        path = f"/api/v1/courses/stat/assignments/{loaded.id}"
        client.put(path, json={"seeds": "personal"}, headers=ADMIN_HEADERS).raise_for_status()
        seeds = client.get(path, headers=build_auth_headers(token)).json()["seeds"]
        (tmp_path / "solution.R").write_text(loaded.render_r_solution(seeds))
        code = f"""invisible(capture.output({{
                     source("{tmp_path / "solution.R"}"); source("{server.url}/client.R")
                     report <- submit("{loaded.id}", answers)
                   }}))
                   cat(report$grade)"""
        grade = float(rscript(code, no_proxy="127.0.0.1", SEEDGRADE_TOKEN=token))
        assert grade == sum(part.points for part in loaded.assignment.computed_parts), loaded.id


def test_short_part_names_are_not_taken_for_arguments(run_with_client):
    output = run_with_client('check("hw1", a = 0.8, c = answers$c, f = errors, t = 1, co = 2)')
    assert all(f"({part}) correct" in output for part in "acf")
    assert "Note:" in output


def test_names_and_full_precision_are_kept(run_with_client):
    code = """encode <- environment(check)$to_json
              options(OutDec = ",", digits = 3, scipen = 100)
              x <- c(`σ "q"` = 1 / 3, b = 9.29, c = 1e-300)
              cat(encode(list(x = x, y = c(NA, Inf), z = "é\\n")))"""
    assert json.loads(run_with_client(code)) == {
        "x": {'σ "q"': 1 / 3, "b": 9.29, "c": 1e-300},
        "y": ["NA", "Inf"],
        "z": "é\n",
    }


def test_it_defines_two_names_and_survives_the_students_own(rscript, server):
    code = f"""paste <- names <- c <- length <- function(...) stop("masked")
               before <- ls(); source("{server.url}/client.R")
               cat(setdiff(ls(), before), "\\n"); check("hw1", a = 0.8)"""
    output = rscript(code, no_proxy="127.0.0.1")
    assert output.splitlines()[0].split() == ["before", "check", "submit"]
    assert "(a) correct" in output
    assert "$parts" not in output


def test_usage_errors_have_clear_messages(run_with_client):
    calls = {
        'check("hw9", d = mse)': "hw9",
        'check("hw1", mse)': "Name each answer",
        'check("hw1")': "Name each answer",
        "check(d = mse)": "id first",
        "check(mse, d = mse)": "id first",
        'check("hw1", d = 1, d = 2)': "given twice",
        'check("hw1", d = lm(y ~ x, train))': "Part d can't be sent: it is a lm",
        'check("hw1", f = f)': "it is a function",
        'submit("hw1", d = mse)': "SEEDGRADE_TOKEN",
    }
    lines = run_with_client("".join(map(catch_r_error, calls)), SEEDGRADE_TOKEN="").splitlines()
    for line, expected in zip(lines, calls.values(), strict=True):
        assert expected in line


def test_a_knitted_document_has_the_feedback_and_not_the_token(run_with_client, serve):
    server = serve()
    token = create_course(server.create_client(), "stat")["ann"]
    code = """chunk <- c("```{r}", 'submit("hw1", d = answers$c, g = table(best))', "```")
              cat(knitr::knit(text = chunk, quiet = TRUE))"""
    document = run_with_client(code, url=server.url, SEEDGRADE_TOKEN=token)
    assert "## (g) correct" in document
    assert "## (d) incorrect, 0 of 3, 9 attempts left" in document
    assert "ause: " in document
    assert "Recorded as submission" in document
    assert token not in document
    assert "\x1b" not in document
    assert max(map(len, document.splitlines())) <= 80


def test_a_lost_reply_is_retried_and_stored_once(run_with_client, serve):
    with run_flaky_proxy() as proxy:
        server = proxy.target = serve(SEEDGRADE_PUBLIC_URL=proxy.url)
        token = create_course(server.create_client(), "stat")["ann"]
        code = """set.seed(1); before <- .Random.seed
                  submit("hw1", d = mse)
                  stopifnot(identical(before, .Random.seed))"""
        assert "(d) correct" in run_with_client(
            code, url=server.url, SEEDGRADE_TOKEN=f"x/signin#{token}"
        )
    assert proxy.posts == 3
    listing = server.create_client(token).get("/api/v1/courses/stat/assignments/hw1/submissions")
    assert len(listing.json()["items"]) == 1


def test_a_submission_that_never_got_through_says_so(run_with_client):
    code = f"""environment(check)$retry_delays <- 0
               environment(check)$server <- "http://127.0.0.1:{find_free_port()}"
               {catch_r_error('submit("hw1", d = mse)')}"""
    assert "No submission was confirmed" in run_with_client(code, SEEDGRADE_TOKEN="sg123")
