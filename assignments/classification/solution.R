seed_train <- 301
seed_test <- 302
n <- 200
test_rows <- 2000
prior <- 0.35
mean0 <- -1
mean1 <- 1.5
sigma <- 1.25
x0 <- 0.5
ks <- c(1, 3, 9, 25, 125)

# (a) to (c) The Bayes classifier
posterior <- function(x) {
  one <- prior * dnorm(x, mean1, sigma)
  one / (one + (1 - prior) * dnorm(x, mean0, sigma))
}
boundary <- uniroot(function(x) posterior(x) - 0.5, c(-10, 10), tol = 1e-12)$root
bayes_error <- (1 - prior) * (1 - pnorm(boundary, mean0, sigma)) +
  prior * pnorm(boundary, mean1, sigma)

# (d) and (e) The data
generate <- function(rows) {
  y <- rbinom(rows, 1, prior)
  data.frame(x = rnorm(rows, mean = ifelse(y == 1, mean1, mean0), sd = sigma), y = y)
}
set.seed(seed_train)
train <- generate(n)
set.seed(seed_test)
test <- generate(test_rows)

# (f) to (h) KNN
error_rates <- function(data) {
  rates <- sapply(ks, function(k) mean(class::knn(train["x"], data["x"], train$y, k = k) != data$y))
  setNames(rates, paste0("k_", ks))
}
training_error <- error_rates(train)
test_error <- error_rates(test)

answers <- list(
  a = posterior(x0),
  b = boundary,
  c = bayes_error,
  d = list(mean_x = mean(train$x), mean_y = mean(train$y)),
  e = mean((posterior(test$x) > 0.5) != test$y),
  f = as.list(training_error),
  g = as.list(test_error),
  h = ks[which.min(test_error)],
  i = "bias"
)
cat(jsonlite::toJSON(list(answers = answers), auto_unbox = TRUE, digits = NA, pretty = TRUE), "\n")
