#' # The lasso
#' After `set.seed(11)`, fill a 120 by 8 matrix with standard normal draws, column by column. Then
#' let $y = 3 x_1 - 2 x_2 + \varepsilon$, where the noise has standard deviation 2.
#' Train on the first 80 rows, and test on the rest.
library(glmnet)

set.seed(11)
x <- matrix(rnorm(120 * 8), nrow = 120)
y <- 3 * x[, 1] - 2 * x[, 2] + rnorm(120, sd = 2)
train <- 1:80

#' ## (a) Cross-validation
#' After `set.seed(12)`, run `cv.glmnet()` with five folds. Which lambda has the least error?
set.seed(12)
cv <- cv.glmnet(x[train, ], y[train], alpha = 1, nfolds = 5)
# answer: a
best_lambda <- cv$lambda.min

#' ## (b) Test error
#' Send the test MSE at that lambda.
predicted <- predict(cv, newx = x[-train, ], s = best_lambda)
# answer: b, points: 2
mean((y[-train] - predicted)^2)
