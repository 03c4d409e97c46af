#!/usr/bin/env python3
"""One Adam step of step.lua's `classes` in PyTorch, on one thread and with its fused Adam. Prints microseconds."""
import time

import torch
from torch import nn

STEPS = 150

torch.set_num_threads(1)
network = nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10))
optimizer = torch.optim.Adam(network.parameters(), lr=1e-4, fused=True)
inputs, labels = torch.randn(128, 784), torch.randint(10, (128,))


def seconds_a_step():
    started = time.perf_counter()
    for _ in range(STEPS):
        optimizer.zero_grad()
        nn.functional.cross_entropy(network(inputs), labels).backward()
        optimizer.step()
    return (time.perf_counter() - started) / STEPS


print(f"{min(seconds_a_step() for _ in range(4)) * 1e6:.0f}")
