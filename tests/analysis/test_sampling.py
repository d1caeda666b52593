import numpy as np
import pytest

from optexp.analysis.sampling import Sample, margins


def test_a_margin_is_the_distance_from_the_best_other_class():
    probabilities = np.array([[0.6, 0.3, 0.1], [0.6, 0.3, 0.1], [1, 0, 0]])
    assert margins(probabilities, np.array([0, 2, 0]))[:2] == pytest.approx(np.log([2, 6]))
    assert np.isfinite(margins(probabilities, np.array([1, 1, 1]))).all()


@pytest.mark.parametrize("devices", [5, 20])
@pytest.mark.parametrize("reach", [0.02, 1000], ids=["close calls change", "any image changes"])
def test_the_estimate_is_unbiased_and_its_error_honest(devices, reach):
    random, count, misses, errors = np.random.default_rng(0), 10_000, [], []
    for _ in range(200):
        closeness = random.random(count)
        chance = np.exp(-closeness / reach)
        lost = (random.random(count) < 0.01 * chance / chance.mean()).astype(int)
        sample = Sample(closeness, devices, 128)
        estimate = sample.estimate(lost[sample.shares])
        misses.append(estimate.value - lost.mean())
        errors.append(estimate.error)
    assert abs(np.mean(misses)) < 3 * np.std(misses) / np.sqrt(len(misses))
    if reach < 1 or devices == 20:  # five devices may well see none of a few scattered changes
        assert np.mean(np.abs(misses) <= 2 * np.array(errors)) > 0.9
    if reach < 1:
        assert np.std(misses) < 0.6 * np.sqrt(0.01 / (128 * devices))  # what as many random images would give
