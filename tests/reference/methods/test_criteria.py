import numpy as np

from reference import information_criteria, polynomial_mse


def test_criteria_match_r(r_json, curve_data):
    code, data = curve_data
    expected = r_json(f"""{code} fits <- lapply(1:4, function(p) lm(y ~ poly(x, p), d))
        list(sapply(fits, function(fit) summary(fit)$adj.r.squared),
             (sapply(fits, deviance) + 2 * (1:4) * sigma(fits[[4]])^2) / nrow(d),
             sapply(fits, AIC), sapply(fits, BIC))""")
    degrees = (1, 2, 3, 4)
    criteria = information_criteria(data, polynomial_mse(data, data, degrees), degrees)
    np.testing.assert_allclose(criteria, expected, rtol=1e-10)
