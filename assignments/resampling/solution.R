seed_data <- 351
seed_split <- 363
seed_folds <- 364
seed_bootstrap <- 365
seed_noise <- 366
n <- 200
sigma <- 2.8
coefficients <- c(3, 2, -1.5)
training_share <- 0.5
k <- 5
k_e <- 10
resamples <- 1000
small_n <- 5
noise_rows <- 50
predictors <- 5000
picked <- 100
blocks <- 5

# (a) The data
set.seed(seed_data)
x <- rnorm(n)
y <- coefficients[1] + coefficients[2] * x + coefficients[3] * x^2 + rnorm(n, sd = sigma)
data <- data.frame(x = x, y = y)
formulas <- list(
  linear = y ~ x,
  quadratic = y ~ poly(x, 2),
  cubic = y ~ poly(x, 3),
  quartic = y ~ poly(x, 4)
)

# (b) A validation set
set.seed(seed_split)
rows <- sample(n, floor(training_share * n))
validation <- lapply(formulas, function(formula) {
  mean((data$y - predict(lm(formula, data = data[rows, ]), data))[-rows]^2)
})

# (c) to (e) Cross-validation, with the same folds for every model
cross_validate <- function(folds) {
  lapply(formulas, function(formula) {
    set.seed(seed_folds)
    boot::cv.glm(data, do.call(glm, list(formula, data = data)), K = folds)$delta[1]
  })
}

# (f) and (g) Adjusted training error
fits <- lapply(formulas, lm, data = data)
criteria <- list(
  adjusted_r2 = summary(fits$quadratic)$adj.r.squared,
  cp = (deviance(fits$quadratic) + 2 * 2 * summary(fits$quartic)$sigma^2) / n,
  aic = AIC(fits$quadratic),
  bic = BIC(fits$quadratic)
)

# (h) The bootstrap
set.seed(seed_bootstrap)
slopes <- boot::boot(data, function(data, rows) coef(lm(y ~ x, data[rows, ]))[2], R = resamples)$t

# (j) Picking predictors before the folds, and inside each
set.seed(seed_noise)
noise <- matrix(rnorm(noise_rows * predictors), nrow = noise_rows)
classes <- rep(0:1, length.out = noise_rows)
block <- sort(rep(1:blocks, length.out = noise_rows))
pick <- function(rows) order(-abs(cor(noise[rows, ], classes[rows])))[1:picked]
screened_error <- function(inside) {
  mean(unlist(lapply(1:blocks, function(b) {
    train <- block != b
    columns <- pick(if (inside) train else TRUE)
    class::knn(noise[train, columns], noise[!train, columns], classes[train]) != classes[!train]
  })))
}

answers <- list(
  a = list(mean_x = mean(x), mean_y = mean(y)),
  b = validation,
  c = cross_validate(n),
  d = cross_validate(k),
  e = cross_validate(k_e),
  f = criteria,
  g = names(which.min(sapply(fits, BIC))),
  h = sd(slopes),
  i = 1 - (1 - 1 / small_n)^small_n,
  j = list(before = screened_error(FALSE), inside = screened_error(TRUE)),
  k = "dependence"
)
cat(jsonlite::toJSON(list(answers = answers), auto_unbox = TRUE, digits = NA, pretty = TRUE), "\n")
