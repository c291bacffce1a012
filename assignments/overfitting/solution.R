seed_line <- 146
seed_curve <- 147
seed_split <- 148
line_rows <- 100
line_sigma <- 0.25
coefficients <- c(1, 2)
n <- 50
sigma <- 0.3
amplitude <- 1.5
training_share <- 0.7
degrees <- c(1, 5, 15)

# (a) A line
set.seed(seed_line)
x <- runif(line_rows)
y <- coefficients[1] + coefficients[2] * x + rnorm(line_rows, sd = line_sigma)
line <- unname(coef(lm(y ~ x)))

# (b) Points on a curve, split in two
set.seed(seed_curve)
x <- runif(n)
points <- data.frame(x = x, y = amplitude * sin(2 * pi * x) + rnorm(n, sd = sigma))
set.seed(seed_split)
rows <- sample(n, floor(training_share * n))
train <- points[rows, ]
test <- points[-rows, ]

# (c) to (g) The fits and their errors
fits <- lapply(degrees, function(degree) lm(y ~ poly(x, degree), data = train))
names(fits) <- paste0("degree_", degrees)
training_mse <- sapply(fits, function(fit) mean((train$y - predict(fit, train))^2))
test_mse <- sapply(fits, function(fit) mean((test$y - predict(fit, test))^2))
test_mae <- sapply(fits, function(fit) mean(abs(test$y - predict(fit, test))))

answers <- list(
  a = list(intercept = line[1], slope = line[2]),
  b = list(mean_all = mean(points$y), mean_train = mean(train$y)),
  c = as.list(training_mse),
  d = as.list(test_mse),
  e = as.list(test_mae),
  f = degrees[which.min(training_mse)],
  g = degrees[which.min(test_mse)],
  h = "inference",
  i = "parametric",
  j = "unsupervised",
  k = "classification",
  l = "irreducible"
)
cat(jsonlite::toJSON(list(answers = answers), auto_unbox = TRUE, digits = NA, pretty = TRUE), "\n")
