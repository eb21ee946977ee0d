"""The Pointer Network of Vinyals, Fortunato and Jaitly (2015), with the glimpses of Bello et al."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from pointer_tsp.layers import Linear, LSTMCell, Pointer, Role, take
from pointer_tsp.methods.autoregressive import LSTMConfig
from pointer_tsp.methods.autoregressive.interface import Choices, Network, Problems, State


class LSTMEncoding(NamedTuple):
    embedded: tf.Tensor  # (B, N, width): the decoder's input, once it has gone to that city
    keys: tf.Tensor  # (B, N, width)
    glimpse_keys: tuple[tf.Tensor, ...]
    memory: tf.Tensor  # (B, M): the encoder's, after the last city


class Stack(tf.Module):
    """LSTM layers, one above the other. Their memories lie side by side in one vector."""

    def __init__(self, rng: np.random.Generator, width: int, layers: int) -> None:
        self.cells = [LSTMCell(rng, width) for _ in range(layers)]

    def __call__(self, x: tf.Tensor, memory: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        memories = tf.split(memory, len(self.cells), -1)
        for layer, cell in enumerate(self.cells):
            x, memories[layer] = cell(x, memories[layer])
        return x, tf.concat(memories, -1)


class ClassicPointer(Network):
    recurrent = True
    open_paths = False

    def __init__(self, config: LSTMConfig, rng: np.random.Generator) -> None:
        self.width = config.hidden_dim
        self.depth = config.num_layers
        self.embed = Linear(rng, 2, self.width, bias=True, role=Role.PROJECTION)
        self.encoder = Stack(rng, self.width, self.depth)
        self.decoder = Stack(rng, self.width, self.depth)
        self.glimpses = [Pointer(rng, self.width) for _ in range(config.num_glimpse)]
        self.pointer = Pointer(rng, self.width)

    def encode(self, problems: Problems) -> LSTMEncoding:
        embedded = self.embed(3 * (problems.points - 0.5))

        def read(
            carried: tuple[tf.Tensor, tf.Tensor], slot: tuple[tf.Tensor, tf.Tensor]
        ) -> tuple[tf.Tensor, tf.Tensor]:
            x, number = slot
            output, memory = self.encoder(x, carried[1])
            return output, tf.where((number < problems.sizes)[:, None], memory, carried[1])

        blank = tf.zeros_like(embedded[:, 0])
        slots = (tf.transpose(embedded, [1, 0, 2]), tf.range(tf.shape(embedded)[1]))
        outputs, memories = tf.scan(read, slots, (blank, tf.tile(blank, [1, 2 * self.depth])))
        outputs = tf.transpose(outputs, [1, 0, 2])
        glimpse_keys = tuple(glimpse.key(outputs) for glimpse in self.glimpses)
        return LSTMEncoding(embedded, self.pointer.key(outputs), glimpse_keys, memories[-1])

    def first_memory(self, encoding: LSTMEncoding, problems: Problems) -> tf.Tensor:
        return encoding.memory

    def step(self, encoding: LSTMEncoding, state: State) -> Choices:
        query, memory = self.decoder(take(encoding.embedded, state.current), state.memory)
        for glimpse, keys in zip(self.glimpses, encoding.glimpse_keys, strict=True):
            query = glimpse.glimpse(keys, query, state.unvisited)
        logits = self.pointer(encoding.keys, query, state.unvisited)
        cities = tf.broadcast_to(tf.range(tf.shape(logits)[2]), tf.shape(logits))
        return Choices(cities, tf.nn.log_softmax(logits), memory)
