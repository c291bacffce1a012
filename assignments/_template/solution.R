# seedgrade rewrites these four lines from assignment.py whenever it runs or shows this file.
seed_sample <- 42
n <- 40
sigma <- 2
slope <- 1.5

set.seed(seed_sample)
x <- rnorm(n)
y <- slope * x + rnorm(n, sd = sigma)
fit <- lm(y ~ x)

answers <- list(
  a = mean(y),
  b = list(intercept = coef(fit)[[1]], slope = coef(fit)[[2]]),
  c = mean(residuals(fit)^2)
)
cat(jsonlite::toJSON(list(answers = answers), auto_unbox = TRUE, digits = NA, pretty = TRUE), "\n")
