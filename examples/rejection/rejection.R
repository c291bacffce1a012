#' # Rejection sampling
#' Sample from the Beta(2, 5) density with a uniform proposal and the bound M = 2.5.
#' In each round, draw the proposal first and then the uniform that decides on it.
target <- function(x) dbeta(x, 2, 5)
M <- 2.5

rejection_sample <- function(n) {
  accepted <- numeric(0)
  proposals <- 0
  while (length(accepted) < n) {
    x <- runif(1)
    u <- runif(1)
    proposals <- proposals + 1
    if (u < target(x) / M) accepted <- c(accepted, x)
  }
  list(draws = accepted, proposals = proposals)
}

#' ## (a) Moments
#' Use seed 4242 to draw 300 values. Send their `mean` and `variance`.
set.seed(4242)
result <- rejection_sample(300)
# answer: a, points: 2
c(mean = mean(result$draws), variance = var(result$draws))

#' ## (b) Acceptance rate
#' What fraction of the proposals was accepted?
# answer: b
length(result$draws) / result$proposals

#' ## (c) Efficiency
#' If M were doubled, would the acceptance rate be `higher`, `lower` or `the same`?
# answer: c, options: [higher, lower, the same]
"lower"

#' ## (d) Explain
#' Why must M be at least the density's maximum?
# answer: d, points: 2, rubric: [The acceptance probability can't exceed 1, The peak would be cut off]
