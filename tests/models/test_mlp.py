import numpy as np
import pytest
from cohorts import three_classes
from sklearn.neural_network import MLPClassifier

from bloodmark.models.mlp import MultiLayerPerceptron


def test_mlp_has_the_papers_shape_and_learns_wide_data(monkeypatch):
    networks, fit = [], MLPClassifier.fit
    monkeypatch.setattr(MLPClassifier, "fit", lambda self, X, y: networks.append(self) or fit(self, X, y))
    model = MultiLayerPerceptron(random_state=0).fit(*three_classes())
    assert [weights.shape for weights in model.weights_] == [(300, 32), (32, 32), (32, 3)]
    assert [(network.activation, network.solver) for network in networks] == [("relu", "lbfgs")]
    assert model.score(*three_classes(300, seed=1)) > 0.85
    assert set(np.argsort(-model.feature_importances_)[:6]) == set(range(6))


def test_mlp_importance_is_the_gradient_of_the_logit():
    X, y = three_classes(30, 40)
    model = MultiLayerPerceptron((5, 4, 3), random_state=0).fit(X, y == "a")

    def logit(values):
        return np.diff(np.log(model.predict_proba(values)))[:, 0]

    gradients = [(logit(X + 1e-6 * step) - logit(X - 1e-6 * step)) / 2e-6 for step in np.eye(40)]
    assert model.feature_importances_ == pytest.approx(np.sqrt(np.square(gradients).mean(axis=1)), rel=0.05)
