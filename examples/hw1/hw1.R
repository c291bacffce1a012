#' # Choosing a model by simulation
#' $X$ is standard normal, and $Y = f(X) + \varepsilon$, where $f(x) = -1 + 0.5x + 0.2x^2$ and the
#' noise has standard deviation $\sigma$. Compare `linear`, `quadratic` and `cubic` fits.
f <- function(x) -1 + 0.5 * x + 0.2 * x^2
simulate <- function(n, sigma) {
  x <- rnorm(n)
  y <- f(x) + rnorm(n, sd = sigma)
  data.frame(x = x, y = y)
}
formulas <- list(
  linear = y ~ x,
  quadratic = y ~ x + I(x^2),
  cubic = y ~ x + I(x^2) + I(x^3)
)

#' ## (d) Test MSE
#' With $\sigma = 3$, draw 100 training rows after `set.seed(611)`, and 10,000 test rows after
#' `set.seed(612)`. Send each model's test MSE.
set.seed(611)
train <- simulate(100, 3)
fits <- lapply(formulas, lm, data = train)
set.seed(612)
test <- simulate(10000, 3)
# answer: d, points: 3
mse <- sapply(fits, function(fit) mean((test$y - predict(fit, test))^2))

#' ## (e) The best possible
#' Send the test MSE of the true $f$.
# answer: e
mean((test$y - f(test$x))^2)

#' ## (f) Replicate
#' Set the seed to 613, once. Then, 100 times, draw a new training set and score the three models
#' on the same test set. Send the three mean MSEs.
powers <- function(x) cbind(1, x, x^2, x * x^2)
score_models <- function(train, test) {
  x_train <- powers(train$x)
  x_test <- powers(test$x)
  sapply(c(linear = 2, quadratic = 3, cubic = 4), function(p) {
    beta <- numeric(4)
    beta[1:p] <- .lm.fit(x_train[, 1:p], train$y)$coefficients
    mean((test$y - x_test %*% beta)^2)
  })
}
replicate_mse <- function(n, sigma, test) {
  set.seed(613)
  replicate(100, {
    train <- simulate(n, sigma)
    score_models(train, test)
  })
}
errors <- replicate_mse(100, 3, test)
# answer: f, points: 3
rowMeans(errors)

#' ## (g) Count the winners
#' Send how many of those replications each model won.
count_wins <- function(errors) {
  table(factor(apply(errors, 2, which.min), levels = 1:3, labels = names(formulas)))
}
# answer: g, points: 2
count_wins(errors)

#' ## (i) Less noise
#' Repeat (g) with $\sigma = 2$, on a new test set drawn with seed 612.
set.seed(612)
test_i <- simulate(10000, 2)
# answer: i, points: 2
count_wins(replicate_mse(100, 2, test_i))

#' ## (j) More noise and more data
#' Repeat (g) with 300 training rows and $\sigma = 4$, on a new test set drawn with seed 612.
set.seed(612)
test_j <- simulate(10000, 4)
# answer: j, points: 2
count_wins(replicate_mse(300, 4, test_j))
