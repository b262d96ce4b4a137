"""DeepSurv (Katzman et al. 2018): a multilayer perceptron, trained on the outcome's likelihood."""

from ctcore.evaluation.learners.base import Learner, Option, Path, Training

EPOCHS = (1, 2, 3, 4, 6, 8, 11, 15, 20, 28, 40)


def fit(data: Training, option: Option, n_steps: int, seed: int) -> Path:
    from ctcore.evaluation.learners.perceptron import fit_perceptron

    return fit_perceptron(data, decay=option["decay"], epochs=EPOCHS[:n_steps], seed=seed)


LEARNER = Learner("DeepSurv", fit, ({"decay": 1e-3}, {"decay": 3e-2}), len(EPOCHS))
