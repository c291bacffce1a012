#' ---
#' title: The bootstrap
#' ---
#' Draw 60 incomes from a log-normal distribution whose logarithm has mean 3 and standard
#' deviation 0.5, after `set.seed(101)`.
set.seed(101)
income <- rlnorm(60, meanlog = 3, sdlog = 0.5)

#' ## (a) Standard error
#' After `set.seed(202)`, take 400 bootstrap resamples. Send the standard error of the median.
B <- 400
medians <- numeric(B)
set.seed(202)
for (b in 1:B) {
  resample <- sample(income, replace = TRUE)
  medians[b] <- median(resample)
}
# answer: a
sd(medians)

#' ## (b) Percentile interval
#' Send the 95% percentile interval, as `lower` and `upper`.
# answer: b, points: 2, labels: [lower, upper]
quantile(medians, c(0.025, 0.975))

#' ## (c) Bias
#' Send the bootstrap estimate of the median's bias.
# answer: c
mean(medians) - median(income)
