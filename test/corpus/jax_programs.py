"""JAX programs, which reach linalg through StableHLO."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from .front_ends import from_jax


def normals(random, *shapes, dtype=np.float32):
    return [jnp.asarray(random.standard_normal(shape) / 2, dtype) for shape in shapes]


def layer_norm(x):
    return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


def conv(x, filters, stride=1, **options):
    layout = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(
        x, filters, (stride, stride), "SAME", dimension_numbers=layout, **options
    )


def cross_entropy(logits, labels):
    chosen = jax.nn.one_hot(labels, logits.shape[-1])
    return -(jax.nn.log_softmax(logits) * chosen).sum(-1).mean()


@from_jax
def mlp(random):
    w1, b1, w2 = normals(random, (20, 40), (40,), (40, 6))
    return lambda x: jax.nn.softmax(jax.nn.relu(x @ w1 + b1) @ w2), normals(
        random, (9, 20)
    )


@from_jax
def mlp_bf16(random):
    def body(x, w1, w2):
        hidden = jnp.dot(x, w1, preferred_element_type=jnp.float32)
        return jax.nn.gelu(hidden).astype(x.dtype) @ w2

    return body, normals(random, (48, 32), (32, 32), (32, 24), dtype=jnp.bfloat16)


@from_jax
def transformer_block(random):
    def body(x, qkv, out, up, down):
        q, k, v = jnp.einsum("btd,sdhe->sbthe", layer_norm(x), qkv)
        scores = jnp.einsum("bthe,bshe->bhts", q, k) / 8
        scores = jnp.where(jnp.tril(jnp.ones((10, 10), bool)), scores, -1e30)
        x += jnp.einsum("bhts,bshe,hed->btd", jax.nn.softmax(scores), v, out)
        return x + jax.nn.gelu(layer_norm(x) @ up) @ down

    shapes = (2, 10, 16), (3, 16, 2, 8), (2, 8, 16), (16, 32), (32, 16)
    return body, normals(random, *shapes)


@from_jax
def attention_f16(random):
    def body(q, k, v):
        scores = jnp.einsum("hte,hse->hts", q, k, preferred_element_type=jnp.float32)
        return jnp.einsum("hts,hse->hte", jax.nn.softmax(scores / 6).astype(v.dtype), v)

    return body, normals(random, *[(2, 72, 32)] * 3, dtype=np.float16)


@from_jax
def rotary_embedding(random):
    def body(x):
        angles = jnp.arange(12.0)[:, None] * 1e4 ** (-jnp.arange(0, 16, 2) / 16)
        even, odd, cos, sin = (
            x[..., ::2],
            x[..., 1::2],
            jnp.cos(angles),
            jnp.sin(angles),
        )
        pairs = jnp.stack([even * cos - odd * sin, even * sin + odd * cos], -1)
        return pairs.reshape(x.shape)

    return body, normals(random, (3, 12, 16))


@from_jax
def embedding_loss(random):
    def body(table, tokens, labels):
        logits = table[tokens].mean(1) @ table.T
        picked = jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1)
        return -picked.mean(), (logits.argmax(1) == labels).sum()

    tokens = random.integers(0, 30, (8, 5), np.int32)
    return body, [*normals(random, (30, 12)), tokens, tokens[:, 0]]


@from_jax
def training_step(random):
    def loss(weights, x, labels):
        w1, b1, w2 = weights
        return cross_entropy(jnp.tanh(x @ w1 + b1) @ w2, labels)

    def body(weights, x, labels):
        value, gradients = jax.value_and_grad(loss)(weights, x, labels)
        return value, jax.tree.map(lambda w, g: w - 0.5 * g, weights, gradients)

    *weights, x = normals(random, (12, 20), (20,), (20, 5), (16, 12))
    return body, [weights, x, random.integers(0, 5, 16, np.int32)]


@from_jax
def attention_gradient(random):
    def loss(q, k, v):
        return (layer_norm(jax.nn.softmax(q @ k.T) @ v) * q).sum()

    return jax.grad(loss, (0, 1, 2)), normals(random, (12, 8), (18, 8), (18, 8))


@from_jax
def adam_step(random):
    def body(weights, gradient, mean, square, step):
        gradient *= jnp.minimum(1, 1 / jnp.linalg.norm(gradient))
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.99 * square**2 + 0.01 * gradient**2
        change = mean / (1 - 0.9**step) / (jnp.sqrt(square / (1 - 0.99**step)) + 1e-3)
        return weights - 0.1 * change, mean, square

    return body, [*normals(random, *[(14, 25)] * 4), np.float32(3)]


@from_jax
def residual_network(random):
    def body(x, stem, first, second, head):
        x = jax.nn.relu(conv(x, stem, 2))
        x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
        x = jax.nn.relu(x + conv(jax.nn.relu(conv(x, first)), second))
        return x.mean((1, 2)) @ head

    shapes = (2, 16, 16, 3), (3, 3, 3, 8), (3, 3, 8, 8), (3, 3, 8, 8), (8, 4)
    return body, normals(random, *shapes)


@from_jax
def separable_conv(random):
    def body(x, depthwise, pointwise):
        x = conv(x, depthwise, feature_group_count=6, rhs_dilation=(2, 2))
        x = conv(x, pointwise)
        return (
            lax.reduce_window(x, 0.0, lax.add, (1, 3, 3, 1), (1, 2, 2, 1), "SAME") / 9
        )

    return body, normals(random, (2, 9, 9, 6), (3, 3, 1, 6), (1, 1, 6, 10))


@from_jax
def scanned_rnn(random):
    def body(xs, state, w, u):
        def step(h, x):
            h = jnp.tanh(x @ w + h @ u)
            return h, h

        return lax.scan(step, state, xs)

    return body, normals(random, (5, 4, 6), (4, 10), (6, 10), (10, 10))


@from_jax
def power_iteration(random):
    def body(a, start):
        def step(carried):
            v, _, count = carried
            product = a.T @ (a @ v)
            product /= jnp.linalg.norm(product)
            return product, jnp.abs(product - v).max(), count + 1

        return lax.while_loop(lambda c: c[1] > 0.05, step, (start, 1.0, 0))

    return body, normals(random, (14, 9), (9,))


@from_jax
def heat_steps(random):
    def step(_, u):
        padded = jnp.pad(u, 1)
        around = (
            padded[2:, 1:-1] + padded[:-2, 1:-1] + padded[1:-1, 2:] + padded[1:-1, :-2]
        )
        return u + 0.2 * (around - 4 * u)

    return lambda u: lax.fori_loop(0, 3, step, u), normals(random, (11, 13))


@from_jax
def cache_update(random):
    def body(cache, new, place):
        cache = lax.dynamic_update_slice(cache, new, (0, place, 0))
        return cache, lax.dynamic_slice_in_dim(cache, place - 2, 4, 1).sum(1)

    return body, [*normals(random, (2, 12, 8), (2, 1, 8)), np.int32(5)]


@from_jax
def nearest_centres(random):
    def body(points, centres):
        nearest = ((points[:, None] - centres) ** 2).sum(-1).argmin(1)
        members = jax.nn.one_hot(nearest, 5)
        return nearest, members.T @ points / jnp.maximum(members.sum(0), 1)[:, None]

    return body, normals(random, (50, 3), (5, 3))


@from_jax
def running_sums(random):
    return lambda x: (jnp.cumsum(x, 1), jnp.flip(x, 0).T), normals(random, (5, 21))


@from_jax
def integer_hash(random):
    def body(x):
        x = (x ^ x >> 15) * np.uint32(0x2C1B3C6D)
        return x % 1000, (x >> 31).astype(bool).all(1), x.max()

    return body, [random.integers(0, 1 << 32, (40, 3), np.uint32)]


@from_jax
def conv_gradient(random):
    def loss(filters, x):
        return (jax.nn.relu(conv(x, filters, 2)) ** 2).mean()

    return jax.grad(loss, (0, 1)), normals(random, (3, 3, 2, 4), (2, 7, 7, 2))


@from_jax
def particle_forces(random):
    def energy(places):
        squares = ((places[:, None] - places) ** 2).sum(-1)
        return jnp.triu(lax.rsqrt(squares + 0.1), 1).sum()

    return jax.vmap(jax.value_and_grad(energy)), normals(random, (3, 10, 3))


@from_jax
def switched_layers(random):
    def body(x, w):
        def step(h, layer):
            branches = (lambda: jnp.tanh(h @ layer)), (lambda: h - layer[0])
            return lax.cond(h.sum() > 0, *branches), h.mean()

        return lax.scan(step, x, w)

    return body, normals(random, (5, 7), (4, 7, 7))


@from_jax
def dropout(random):
    def body(x, seed):
        kept = jax.random.bernoulli(jax.random.key(seed), 0.8, x.shape)
        return jnp.where(kept, x / 0.8, 0)

    return body, [*normals(random, (6, 11)), np.uint32(7)]


@from_jax
def viterbi(random):
    def body(moves, evidence):
        def step(scores, seen):
            paths = scores[:, None] + moves
            return paths.max(0) + seen, paths.argmax(0)

        return lax.scan(step, evidence[0], evidence[1:])

    return body, normals(random, (6, 6), (5, 6))


@from_jax
def rnn_gradient(random):
    def loss(w, xs):
        state, _ = lax.scan(lambda h, x: (jnp.tanh(h @ w + x), None), xs[0], xs)
        return (state**2).sum()

    return jax.value_and_grad(loss), normals(random, (6, 6), (4, 3, 6))


@from_jax
def nested_loops(random):
    def body(a, count):
        def eliminate(row, a):
            def reduce(other, a):
                new = a[other] - a[other, row] / a[row, row] * a[row]
                return lax.dynamic_update_index_in_dim(a, new, other, 0)

            return lax.fori_loop(row + 1, 5, reduce, a)

        return lax.fori_loop(0, count, eliminate, a + 4 * jnp.eye(5))

    return body, [*normals(random, (5, 5)), np.int32(4)]


@from_jax
def greedy_decoding(random):
    def body(table, w, first):
        def step(carried):
            tokens, place = carried
            token = (jnp.tanh(table[tokens[place]] @ w) @ table.T).argmax()
            return lax.dynamic_update_slice(tokens, token[None], [place + 1]), place + 1

        def goes_on(carried):
            return (carried[1] < 5) & (carried[0][carried[1]] != 0)

        return lax.while_loop(goes_on, step, (jnp.full(6, first), 0))

    return body, [*normals(random, (25, 8), (8, 8)), np.int32(3)]


@from_jax
def dilated_input(random):
    def body(x, filters):
        up = lax.conv_transpose(x, filters, (2,), "SAME")
        return up, lax.pad(x, 1.0, [(0, 0, 0), (-1, 2, 2), (1, 0, 0)])

    return body, normals(random, (2, 7, 3), (4, 3, 5))


@from_jax
def integer_matmul(random):
    def body(a, b, table):
        sums = lax.dot(a, b, preferred_element_type=jnp.int32)
        return jnp.clip(sums >> 8, -128, 127).astype(jnp.int8), jnp.take(
            table, sums % 12, mode="fill"
        )

    a, b = (
        random.integers(-128, 128, shape, np.int8) for shape in [(20, 70), (70, 18)]
    )
    return body, [a, b, random.integers(0, 99, 10, np.int32)]
