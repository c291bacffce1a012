"""Variants, students' own seeds and the student preview, in a browser and against R."""

import subprocess
import sys

from playwright.sync_api import expect

from tests.support.browsers import assert_accessible
from tests.web.staff.deployments import deployed_server, deployment

__all__ = ["deployed_server", "deployment"]

# A student's own solution, which shares no code with hw1's solution.R.
R_SOLUTION = """
f <- function(x) -1 + 0.5 * x + 0.2 * x^2
draw <- function(n, s) { x <- rnorm(n); data.frame(x, y = f(x) + rnorm(n, 0, s)) }
score <- function(train, test) setNames(sapply(1:3, function(d) {
  mean((test$y - outer(test$x, 0:d, "^") %*% qr.solve(outer(train$x, 0:d, "^"), train$y))^2)
}), c("linear", "quadratic", "cubic"))
set.seed(seeds[["train"]]); train <- draw(100, sigma)
set.seed(seeds[["test"]]); test <- draw(10000, sigma)
set.seed(seeds[["test"]]); test_j <- draw(10000, 4)
set.seed(seeds[["replication"]])
winners <- replicate(100, which.min(score(draw(n_j, 4), test_j)))
answers <- list(d = score(train, test), e = mean((test$y - f(test$x))^2), j = table(names(winners)))
"""


def submit_from_r(rscript, deployment, student, values, call):
    code = f'source("{deployment.server.url}/client.R")\n{values}\n{R_SOLUTION}\n{call}'
    return rscript(code, SEEDGRADE_TOKEN=deployment.tokens[student])


def test_a_variant_made_on_the_page_agrees_with_r(deployment, rscript):
    page = deployment.open_page("assignments/hw1/settings")
    page.get_by_role("link", name="Publish a variant").click()
    page.get_by_label("Id", exact=True).fill("hw1-spring")
    page.get_by_label("Title").fill("Homework 1, spring")
    for name, seed in {"train": 711, "test": 712, "replication": 713}.items():
        page.get_by_label(name, exact=True).fill(str(seed))
    page.locator('[name="setting.sigma"]').fill("2.5")
    page.locator("summary", has_text="Part j").click()
    part_n = page.get_by_role("group", name="Settings of part j").get_by_label("n", exact=True)
    part_n.fill("200000000")
    page.get_by_role("radio", name="Shared").check()
    page.get_by_role("button", name="Publish", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("too costly")
    assert_accessible(page)
    part_n.fill("200")
    page.get_by_role("button", name="Publish", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Homework 1, spring")

    values = "seeds <- c(train = 711, test = 712, replication = 713); sigma <- 2.5; n_j <- 200"
    output = submit_from_r(rscript, deployment, "0011", values, 'submit("hw1-spring", answers)')
    assert "Your grade: 6 of 14." in output

    page.get_by_role("link", name="Settings").click()
    expect(part_n).to_have_value("200")
    page.get_by_label("Title").fill("Homework 1, autumn")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Homework 1, autumn")


def test_students_report_their_own_seeds_from_r_python_and_the_page(deployment, rscript):
    deployment.publish(seeds="student")
    values = "seeds <- c(train = 7, test = 8, replication = 9); sigma <- 3; n_j <- 300"
    call = 'submit("hw1", answers, seeds = seeds)'
    assert "Your grade: 6 of 14." in submit_from_r(rscript, deployment, "0011", values, call)
    answer = deployment.call_api("GET", "/assignments/hw1?student=0011")["parts"]["e"]["answer"]

    # Unlike Chromium and curl, Python does not resolve the public URL's host, *.localhost.
    url, public_url = deployment.server.url, deployment.server.browser_url
    code = f"""from urllib.request import urlopen
exec(urlopen("{url}/client.py").read().decode().replace("{public_url}", "{url}"))
submit("hw1", e={answer}, seeds=dict(train=70, test=8, replication=90))"""
    environment = {"SEEDGRADE_TOKEN": deployment.tokens["0013"]}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True, capture_output=True)

    page = deployment.open_page("../assignments/hw1", member="0012")
    page.get_by_label("Your answer to part e").fill(str(answer))
    page.get_by_role("button", name="Submit part e").click()
    expect(page.locator("#message-e")).to_contain_text("Enter each seed")
    for name, seed in {"train": 7, "test": 8, "replication": 9}.items():
        page.get_by_label(name, exact=True).fill(str(seed))
    page.get_by_role("button", name="Submit part e").click()
    expect(page.locator("#result-e")).to_contain_text("Correct")
    expect(page.locator("#statement-b")).to_contain_text("Set the seed to 7")
    assert_accessible(page)
    assert deployment.get_scores() == [6, 1, 1]

    page = deployment.open_page("assignments/hw1")
    page.get_by_role("link", name="Seeds", exact=True).click()
    expect(page.locator("tbody a")).to_contain_text(["Ilse Varn", "Míro Ölek"])
    expect(page.locator("tbody")).not_to_contain_text("Tam Brell")
    assert_accessible(page)


def test_staff_try_answers_on_a_students_page_before_it_opens(deployment):
    deployment.publish(seeds="personal", opens="2999-01-01", parts=["d", "e", "g"])
    solution = deployment.call_api("GET", "/assignments/hw1/solution?student=0012")
    page = deployment.open_page("assignments/hw1")
    page.get_by_role("link", name="Preview as a student").click()
    page.get_by_label("Student", exact=True).select_option("0012")
    page.get_by_role("button", name="Show their page").click()
    expect(page.locator("#statement-b")).to_contain_text(str(solution["seeds"]["train"]))

    page.get_by_label("Your answer to part e").fill(str(solution["key"]["e"]))
    page.get_by_role("button", name="Submit part e").click()
    expect(page.locator("#message-e")).to_contain_text("The grade would be 1.")
    for label, value in solution["key"]["d"].items():
        page.locator("#part-d").get_by_label(label).fill(str(value))
    page.get_by_role("button", name="Submit part d").click()
    expect(page.locator("#message-d")).to_contain_text("The grade would be 4.")
    assert_accessible(page)

    assert deployment.call_api("GET", "/assignments/hw1/submissions")["items"] == []
    page.reload()
    expect(page.get_by_label("Your answer to part e")).to_be_empty()
