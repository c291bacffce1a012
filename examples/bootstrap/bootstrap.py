# %% [markdown]
# Draw the incomes from `np.random.default_rng(7)`, and the resamples from
# `np.random.default_rng(8)`.

# %%
import numpy as np

rng = np.random.default_rng(7)
income = rng.lognormal(mean=3, sigma=0.5, size=60)

rng = np.random.default_rng(8)
medians = np.array([np.median(rng.choice(income, size=len(income))) for _ in range(400)])
# answer: a
medians.std(ddof=1)

# answer: b, points: 2, labels: [lower, upper]
np.percentile(medians, [2.5, 97.5])

# answer: c
bias = medians.mean() - np.median(income)
