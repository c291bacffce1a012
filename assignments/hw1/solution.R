seed_train <- 611
seed_test <- 612
seed_replication <- 613
n <- 100
sigma <- 3
test_rows <- 10000
replications <- 100
coefficients <- c(-1, 0.5, 0.2)
n_h <- 50
sigma_h <- 1
n_i <- 100
sigma_i <- 2
n_j <- 300
sigma_j <- 4

# (a) The true function, and data from it
f <- function(x) coefficients[1] + coefficients[2] * x + coefficients[3] * x^2
generate <- function(rows, sigma) {
  x <- rnorm(rows)
  data.frame(x = x, y = f(x) + rnorm(rows, sd = sigma))
}

# (b) The training set
set.seed(seed_train)
train <- generate(n, sigma)

# (c) The three models
formulas <- list(
  linear = y ~ x,
  quadratic = y ~ x + I(x^2),
  cubic = y ~ x + I(x^2) + I(x^3)
)
model_mse <- function(train, test) {
  sapply(formulas, function(formula) {
    fit <- lm(formula, data = train)
    mean((test$y - predict(fit, newdata = test))^2)
  })
}

# (d) and (e) The test set
new_test_set <- function(sigma) {
  set.seed(seed_test)
  generate(test_rows, sigma)
}
test <- new_test_set(sigma)

# (f) to (j) One seed before the loop, and one test set throughout
simulate <- function(n, sigma, test) {
  force(test)  # R is lazy: without this, the test set could be drawn inside the loop.
  set.seed(seed_replication)
  t(replicate(replications, model_mse(generate(n, sigma), test)))
}
count_wins <- function(errors) {
  best <- factor(apply(errors, 1, which.min), levels = 1:3, labels = names(formulas))
  as.list(table(best))
}
errors <- simulate(n, sigma, test)

answers <- list(
  a = f(2),
  b = list(mean_x = mean(train$x), mean_y = mean(train$y)),
  c = as.list(model_mse(train, train)),
  d = as.list(model_mse(train, test)),
  e = mean((test$y - f(test$x))^2),
  f = as.list(colMeans(errors)),
  g = count_wins(errors),
  h = count_wins(simulate(n_h, sigma_h, new_test_set(sigma_h))),
  i = count_wins(simulate(n_i, sigma_i, new_test_set(sigma_i))),
  j = count_wins(simulate(n_j, sigma_j, new_test_set(sigma_j)))
)
cat(jsonlite::toJSON(list(answers = answers), auto_unbox = TRUE, digits = NA, pretty = TRUE), "\n")
