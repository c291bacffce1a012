# A student-style solution to hw1. Each entry of `mistakes` replaces some steps with wrong ones,
# and is named by the expected cause id.
f <- function(x) -1 + 0.5 * x + 0.2 * x^2
correct_steps <- list(
  generate_data = function(n, s) { x <- rnorm(n); list(x = x, y = f(x) + rnorm(n, sd = s)) },
  train = function(steps) { set.seed(611); steps$generate_data(100, 3) },
  test = function(steps, s) { set.seed(612); steps$generate_data(10000, s) },
  powers = function(x, d) cbind(1, x, x * x, x * x * x)[, 1:(d + 1)],
  loss = function(e) mean(e^2),
  score = function(steps, train, test) sapply(1:3, function(d) {
    beta <- .lm.fit(steps$powers(train$x, d), train$y)$coefficients
    steps$loss(test$y - steps$powers(test$x, d) %*% beta)
  }),
  seed_loop = function(steps) set.seed(613),
  run_replication = function(steps, i, n, s, test) { train <- steps$generate_data(n, s); steps$score(steps, train, test) },
  loop = function(steps, n, s, test) sapply(1:100, function(i) steps$run_replication(steps, i, n, s, test)),
  simulate = function(steps, n, s, test) { force(test); steps$seed_loop(steps); steps$loop(steps, n, s, test) },
  d = function(steps, train, test) steps$score(steps, train, test),
  e = function(steps, test) steps$loss(test$y - f(test$x)),
  g = function(steps, errors, test) errors,
  i = function(steps, test) steps$simulate(steps, 100, 2, steps$test(steps, 2)),
  j = function(steps, test) steps$simulate(steps, 300, 4, steps$test(steps, 4))
)
label_models <- function(v) setNames(as.list(v), c("linear", "quadratic", "cubic"))
count_wins <- function(errors) label_models(tabulate(apply(errors, 2, which.min), 3))
solve_hw1 <- function(...) {
  steps <- modifyList(correct_steps, list(...))
  train <- steps$train(steps)
  test <- steps$test(steps, 3)
  d <- label_models(steps$d(steps, train, test))
  errors <- steps$simulate(steps, 100, 3, test)
  list(d = d, e = steps$e(steps, test), f = label_models(rowMeans(errors)), g = count_wins(steps$g(steps, errors, test)),
       i = count_wins(steps$i(steps, test)), j = count_wins(steps$j(steps, test)))
}
solve_with_generator <- function(x, y) solve_hw1(generate_data = function(n, s) { v <- x(n); list(x = v, y = y(v, n, s)) })
add_noise <- function(g) function(x, n, s) g(x) + rnorm(n, sd = s)
correct_e <- function(steps, test) correct_steps$e(correct_steps, test)
draw_all_test_sets <- function(steps) { set.seed(612); lapply(c(3, 2, 4), steps$generate_data, n = 10000) }
draw_with_reseeding <- function(seed, n) {
  set.seed(seed); x <- rnorm(n); set.seed(seed); list(x = x, y = f(x) + rnorm(n, sd = 3))
}

mistakes <- list(
  "variance-of-y" = solve_hw1(e = function(steps, test) var(test$y)),
  "test_rows=1000" = solve_hw1(i = function(steps, test) {
    set.seed(612); steps$simulate(steps, 100, 2, steps$generate_data(1000, 2))
  }),
  "extra@replicated_training_sets=twice" = solve_hw1(g = function(steps, e, test) steps$loop(steps, 100, 3, test)),
  "sigma=sqrt" = solve_with_generator(rnorm, function(x, n, s) f(x) + rnorm(n, sd = sqrt(s))),
  "part=c" = solve_hw1(d = function(steps, train, test) steps$score(steps, train, train)),
  "result=root" = solve_hw1(loss = function(e) sqrt(mean(e^2))),
  "data@training_set=test_set" = solve_hw1(d = function(steps, train, test) steps$score(steps, test, test)),
  "loop@replicated_training_sets=same-seed" = solve_hw1(run_replication = function(steps, ...) {
    set.seed(613); correct_steps$run_replication(steps, ...)
  }),
  "data@test_set=part-d" = solve_hw1(
    i = function(steps, test) steps$simulate(steps, 100, 2, test), j = function(steps, test) steps$simulate(steps, 300, 4, test)),
  "data@test_set=new-last" = solve_hw1(run_replication = function(steps, i, n, s, test) {
    train <- steps$generate_data(n, s); steps$score(steps, train, steps$generate_data(10000, s))
  }),
  "powers-without-i" = solve_hw1(d = function(steps, train, test) sapply(
    c(y ~ x, y ~ x + x^2, y ~ x + x^2 + x^3),
    function(model) mean((test$y - predict(lm(model, train), test))^2))),
  "predict-without-newdata" = solve_hw1(d = function(steps, train, test) sapply(
    1:3, function(d) mean((test$y - predict(lm(y ~ poly(x, d), train)))^2))),

  "sigma=squared" = solve_with_generator(rnorm, function(x, n, s) f(x) + rnorm(n, sd = s^2)),
  "sigma=1" = solve_with_generator(rnorm, function(x, n, s) f(x) + rnorm(n)),
  "noise=sd-as-mean" = solve_with_generator(rnorm, function(x, n, s) f(x) + rnorm(n, s)),
  "x=uniform" = solve_with_generator(runif, add_noise(f)),
  "noise=uniform" = solve_with_generator(rnorm, function(x, n, s) f(x) + runif(n)),
  "extra=x" = solve_with_generator(function(n) { rnorm(n); rnorm(n) }, add_noise(f)),
  "coefficients=[3]negated@data" = solve_with_generator(rnorm, add_noise(function(x) -1 + 0.5 * x - 0.2 * x^2)),
  "sigma=1@test_set" = solve_hw1(test = function(steps, s) correct_steps$test(steps, 1)),
  "test_rows=100" = solve_hw1(test = function(steps, s) { set.seed(612); steps$generate_data(100, s) }),
  "n=100" = solve_hw1(j = function(steps, test) steps$simulate(steps, 100, 4, steps$test(steps, 4))),
  "data@test_set=lazy" = solve_hw1(simulate = function(steps, n, s, test) { steps$seed_loop(steps); steps$loop(steps, n, s, test) }),
  "squared-mean" = solve_hw1(loss = function(e) mean(e)^2, e = correct_e),
  "seed@test_set=once" = solve_hw1(i = function(steps, test) steps$simulate(steps, 100, 2, draw_all_test_sets(steps)[[2]]),
                                  j = function(steps, test) steps$simulate(steps, 300, 4, draw_all_test_sets(steps)[[3]])),
  "seed=each-draw" = solve_hw1(train = function(steps) draw_with_reseeding(611, 100), test = function(steps, s)
    if (s == 3) draw_with_reseeding(612, 10000) else correct_steps$test(steps, s)),
  "n=200" = solve_hw1(j = function(steps, test) steps$simulate(steps, 200, 4, steps$test(steps, 4))),
  "x=uniform-2" = solve_with_generator(function(n) runif(n, -2, 2), add_noise(f)),
  "replications=1000" = solve_hw1(j = function(steps, test) {
    test <- steps$test(steps, 4); set.seed(613); do.call(cbind, lapply(1:10, function(i) steps$loop(steps, 300, 4, test)))
  }),
  "seed@test_set=none" = solve_hw1(test = function(steps, s) steps$generate_data(10000, s)),
  "seed@replicated_training_sets=none" = solve_hw1(seed_loop = function(steps) NULL),
  "seed@test_set=train" = solve_hw1(test = function(steps, s) { set.seed(611); steps$generate_data(10000, s) }),
  "seed@replicated_training_sets=test" = solve_hw1(seed_loop = function(steps) set.seed(612)),
  "seed=generator-train" = solve_hw1(generate_data = function(n, s) { set.seed(611); correct_steps$generate_data(n, s) }),
  "loop@replicated_training_sets=seed+i" = solve_hw1(run_replication = function(steps, i, ...) {
    set.seed(613 + i); correct_steps$run_replication(steps, i, ...)
  }),
  "extra@training_set=twice" = solve_hw1(train = function(steps) { correct_steps$train(steps); steps$generate_data(100, 3) }),
  "data@replicated_training_sets=fixed-x" = solve_hw1(loop = function(steps, n, s, test) {
    x <- rnorm(n); replicate(100, steps$score(steps, list(x = x, y = add_noise(f)(x, n, s)), test))
  }),
  "data@test_set=replicated_training_sets" = solve_hw1(run_replication = function(steps, i, n, s, test) {
    train <- steps$generate_data(n, s); steps$score(steps, train, train)
  }),
  "result=sum" = solve_hw1(loss = function(e) sum(e^2)),
  "labels=cubic-linear-quadratic" = solve_hw1(g = function(steps, errors, test) errors[c(3, 1, 2), ]),
  "sigma=sqrt+test_rows=1000" = solve_hw1(
    generate_data = function(n, s) correct_steps$generate_data(n, sqrt(s)), test = function(steps, s) { set.seed(612); steps$generate_data(1000, s) })
)
