import json

import pytest

BUNDLED_IDS = ["hw1", "overfitting", "bias-variance", "classification", "resampling"]


@pytest.fixture(params=BUNDLED_IDS)
def bundled(request, catalog):
    return catalog.get(request.param)


@pytest.fixture
def solve_in_r(rscript):
    """Return a function that runs scripts in one R process and returns each one's answers."""

    def run_scripts(*scripts):
        output = rscript("\ncat('----')\n".join(f"local({{\n{script}\n}})" for script in scripts))
        return [json.loads(text)["answers"] for text in output.split("----")]

    return run_scripts
