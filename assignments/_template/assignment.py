from reference import Assignment, Data, Normal, Number, Numbers, fit_line, polynomial_mse

settings = {"n": 40, "sigma": 2, "slope": 1.5}
homework = Assignment("Fitting a line", seeds={"sample": 42}, settings=settings)


@homework.data(seed="sample")
def sample(stream, n, sigma, slope):
    x, noise = stream.in_any_order(x=Normal(n), noise=Normal(n, sd=sigma))
    return Data(x, slope * x + noise)


@homework.part("a", Number())
def mean_response(sample):
    """The mean of y."""
    return sample.y.mean()


@homework.part("b", Numbers("intercept", "slope"), points=2)
def estimates(sample):
    """The least-squares intercept and slope."""
    return fit_line(sample)


@homework.part("c", Number(), points=2)
def training_mse(sample):
    """The line's training MSE."""
    return polynomial_mse(sample, sample, [1])
