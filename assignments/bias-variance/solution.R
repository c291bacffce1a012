seed_train <- 211
seed_test <- 213
n <- 25
sigma <- 0.6
frequency <- 5
x0 <- 0.35
replications <- 300
degrees <- c(1, 2, 3, 5, 10)

# (a) The true function
f <- function(x) sin(frequency * x)
x <- seq(0, 1, length.out = n)

# (b) A row of predictions for each training set
set.seed(seed_train)
predictions <- t(replicate(replications, {
  y <- f(x) + rnorm(n, sd = sigma)
  sapply(degrees, function(degree) predict(lm(y ~ poly(x, degree)), data.frame(x = x0)))
}))
colnames(predictions) <- paste0("degree_", degrees)

# (c) and (d) The reducible error
squared_bias <- (colMeans(predictions) - f(x0))^2
variance <- apply(predictions, 2, function(p) mean((p - mean(p))^2))

# (e) to (g) New responses, and the two ways to the test MSE
set.seed(seed_test)
y0 <- f(x0) + rnorm(replications, sd = sigma)
expected <- squared_bias + variance + sigma^2

answers <- list(
  a = f(x0),
  b = as.list(colMeans(predictions)),
  c = as.list(squared_bias),
  d = as.list(variance),
  e = mean((y0 - f(x0))^2),
  f = as.list(expected),
  g = as.list(colMeans((y0 - predictions)^2)),
  h = degrees[which.min(expected)],
  i = sigma^2,
  j = "underfits",
  k = "variance"
)
cat(jsonlite::toJSON(list(answers = answers), auto_unbox = TRUE, digits = NA, pretty = TRUE), "\n")
