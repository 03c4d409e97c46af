#!/usr/bin/env python3
"""The processor time of one Adam step of conv_step.lua's networks in JAX or PyTorch, in microseconds.

usage: conv_peers.py jax|torch|torch-compile cnn|resnet18|resnet18-32

JAX compiles the whole step and may update in place. PyTorch has channels last and its fused Adam,
which are its faster settings on a processor. Batch normalization uses stored statistics.
"""
import sys
import time

ROWS_AND_SIDE = {"cnn": (64, 32), "resnet18": (16, 224), "resnet18-32": (16, 32)}
BLOCKS = [64, 64, 128, 128, 256, 256, 512, 512]
RATE = 1e-4


def torch_step(workload, compiled):
    import torch
    from torch import nn

    def normalized(inputs, outputs, size, stride):
        return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs))

    class Block(nn.Module):
        def __init__(self, inputs, outputs):
            super().__init__()
            stride = outputs // inputs
            self.first = normalized(inputs, outputs, 3, stride)
            self.second = normalized(outputs, outputs, 3, 1)
            self.shortcut = normalized(inputs, outputs, 1, 2) if stride == 2 else nn.Identity()

        def forward(self, x):
            return self.second(self.first(x).relu_()).add_(self.shortcut(x)).relu_()

    if workload == "cnn":
        layers = [nn.Conv2d(3, 32, 3, 1, 1), nn.ReLU(True), nn.Conv2d(32, 64, 3, 2, 1), nn.ReLU(True),
                  nn.Conv2d(64, 64, 3, 2, 1), nn.ReLU(True), nn.Flatten(), nn.Linear(4096, 10)]
    else:
        layers = [normalized(3, 64, 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1), *map(Block, [64] + BLOCKS, BLOCKS),
                  nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 10)]
    torch.set_num_threads(1)
    network = nn.Sequential(*layers).eval().to(memory_format=torch.channels_last)
    adam = torch.optim.Adam(network.parameters(), RATE, fused=True)
    forward = torch.compile(network) if compiled else network
    rows, side = ROWS_AND_SIDE[workload]
    x = torch.randn(rows, 3, side, side).to(memory_format=torch.channels_last)
    y = torch.arange(rows) % 10

    def step():
        adam.zero_grad()
        nn.functional.cross_entropy(forward(x), y).backward()
        adam.step()

    return step


def jax_step(workload):
    import jax
    import jax.numpy as jnp
    import numpy
    import optax

    rng = numpy.random.default_rng(0)

    def layer(*shape):
        weight = rng.normal(0, numpy.prod(shape[:-1]) ** -0.5, shape)
        return {"weight": jnp.asarray(weight, jnp.float32), "bias": jnp.zeros(shape[-1])}

    def with_gain(size, inputs, outputs):
        return {**layer(size, size, inputs, outputs), "gain": jnp.ones(outputs)}

    def convolve(p, x, stride, padding):
        return jax.lax.conv_general_dilated(x, p["weight"], (stride, stride), padding,
                                            dimension_numbers=("NHWC", "HWIO", "NHWC"))

    def normalized(p, x, stride):
        margin, outputs = len(p["weight"]) // 2, len(p["gain"])
        scale = p["gain"] / numpy.sqrt(rng.uniform(0.9, 1.1, outputs))
        return convolve(p, x, stride, [(margin, margin)] * 2) * scale + (p["bias"] - rng.normal(0, 0.1, outputs) * scale)

    def cnn_features(layers, x):
        for p, stride in zip(layers, (1, 2, 2)):
            x = jax.nn.relu(convolve(p, x, stride, "SAME") + p["bias"])
        return x.reshape(len(x), -1)

    def resnet_features(layers, x):
        x = jax.nn.relu(normalized(layers[0], x, 2))
        x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, 3, 3, 1), (1, 2, 2, 1), ((0, 0), (1, 1), (1, 1), (0, 0)))
        for first, second, shortcut in layers[1:]:
            inner = jax.nn.relu(normalized(first, x, 2 if shortcut else 1))
            x = jax.nn.relu(normalized(second, inner, 1) + (normalized(shortcut, x, 2) if shortcut else x))
        return x.mean((1, 2))

    if workload == "cnn":
        features = cnn_features
        params = [layer(3, 3, 3, 32), layer(3, 3, 32, 64), layer(3, 3, 64, 64), layer(4096, 10)]
    else:
        features = resnet_features
        blocks = [(with_gain(3, i, o), with_gain(3, o, o), with_gain(1, i, o) if i != o else None)
                  for i, o in zip([64] + BLOCKS, BLOCKS)]
        params = [with_gain(7, 3, 64), *blocks, layer(512, 10)]

    def loss(p, x, y):
        logits = features(p[:-1], x) @ p[-1]["weight"] + p[-1]["bias"]
        return optax.softmax_cross_entropy_with_integer_labels(logits, y).mean()

    def update(p, moments, x, y):
        changes, moments = adam.update(jax.grad(loss)(p, x, y), moments)
        return optax.apply_updates(p, changes), moments

    adam = optax.adam(RATE)
    compiled = jax.jit(update, donate_argnums=(0, 1))
    rows, side = ROWS_AND_SIDE[workload]
    batch = jnp.asarray(rng.normal(size=(rows, side, side, 3)), jnp.float32), jnp.arange(rows) % 10
    state = [params, adam.init(params)]

    def step():
        state[:] = jax.block_until_ready(compiled(*state, *batch))

    return step


def main(peer, workload):
    step = jax_step(workload) if peer == "jax" else torch_step(workload, peer == "torch-compile")

    def timed(steps):
        started = time.process_time()
        for _ in range(steps):
            step()
        return (time.process_time() - started) / steps

    timed(1)
    steps = max(1, int(0.5 / timed(1)))
    print(f"{min(timed(steps) for _ in range(3)) * 1e6:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
