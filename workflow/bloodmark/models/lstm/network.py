"""The TensorFlow side of `lstm`. Importing this module imports TensorFlow."""

import os
from functools import cache
from typing import Any

import numpy as np

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # parallel jobs share a GPU
import keras
import tensorflow as tf

# Seeds alone do not fix the result: the order of sums depends on the number of threads.
tf.config.threading.set_intra_op_parallelism_threads(1)
tf.config.threading.set_inter_op_parallelism_threads(1)
tf.config.experimental.enable_op_determinism()

DENSE_UNITS = 16
TOKENS = tf.TensorSpec([None, None], tf.int32)
MATRIX = tf.TensorSpec([None, None], tf.float32)


class Network:
    """Embedding and LSTM for each read, a sum weighted by abundance, a dense layer, and sigmoid or softmax."""

    def __init__(self, k: int, embedding: int, units: int, classes: int, seed: int):
        keras.utils.set_random_seed(seed)
        layers = keras.layers
        # Reads start out nearly alike, so that chance differences between their codes add no noise.
        small = keras.initializers.RandomNormal(stddev=0.01)
        self.encoder = keras.Sequential(
            [
                keras.Input([None], dtype="int32"),
                layers.Embedding(4**k + 1, embedding, embeddings_initializer=small),
                layers.LSTM(units),
            ]
        )
        self.head = keras.Sequential(
            [
                keras.Input([units]),
                layers.Dense(DENSE_UNITS, "tanh"),
                layers.Dense(1, "sigmoid") if classes == 2 else layers.Dense(classes, "softmax"),
            ]
        )
        self.layers = keras.Sequential([self.encoder, self.head])
        self.classes = classes
        # Adam moves every k-mer equally far, informative or not, and learnt planted signal far worse.
        self.optimizer = keras.optimizers.SGD(learning_rate=0.08, momentum=0.9, global_clipnorm=1.0)
        self.optimizer.build(self.layers.trainable_variables)
        self.start = [(v, v.numpy()) for v in [*self.layers.trainable_variables, *self.optimizer.variables]]
        self.encode = tf.function(self.encoder, input_signature=[TOKENS])
        self.step = tf.function(self._step, input_signature=[TOKENS, MATRIX, MATRIX, MATRIX])

    def reset(self) -> None:
        for variable, value in self.start:
            variable.assign(value)

    def probabilities(self, pooled: Any) -> Any:
        output = self.head(pooled)
        return tf.concat([1 - output, output], axis=1) if self.classes == 2 else output

    def _step(self, tokens: Any, abundance: Any, truth: Any, weights: Any) -> Any:
        """The loss under each row of `weights`, then one step down the first of them."""
        variables = self.layers.trainable_variables
        with tf.GradientTape() as tape:
            probabilities = self.probabilities(abundance @ self.encoder(tokens))
            losses = tf.linalg.matvec(weights, keras.losses.categorical_crossentropy(truth, probabilities))
            fitted = losses[0]
        self.optimizer.apply([tf.convert_to_tensor(g) for g in tape.gradient(fitted, variables)], variables)
        return losses

    def slopes(self, tokens: np.ndarray, abundance: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Rows x reads: how the log odds of each row's own class move with each read's abundance."""
        encoded, inputs = self.encode(tokens), tf.constant(abundance)
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            own = tf.reduce_sum(self.probabilities(inputs @ encoded) * truth, axis=1)
            odds = tf.math.log(own + 1e-6) - tf.math.log(1 - own + 1e-6)
        return tape.gradient(odds, inputs).numpy()


# Tracing costs more than training, so all the folds of a job share one network.
shared_network = cache(Network)
