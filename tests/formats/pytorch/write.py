#!/usr/bin/env python3
"""Writes this folder's files with PyTorch, timm and NumPy, for tests/lua/pytorch_test.lua and resnet_test.lua."""
import json
import os

import numpy
import timm
import torch
from safetensors.torch import save_file
from torch import nn

os.chdir(os.path.dirname(os.path.abspath(__file__)))
torch.manual_seed(0)
torch.set_grad_enabled(False)
SHOWN = 12  # logits


class Named(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden, self.fc2, self.fc10 = nn.Linear(3, 4), nn.Linear(4, 4), nn.Linear(4, 4)

    def forward(self, x):
        return self.fc10(self.fc2(self.hidden(x).tanh()).tanh())


def small_networks():
    cnn = nn.Sequential(nn.Conv2d(2, 3, 3, 2, 1), nn.BatchNorm2d(3), nn.ReLU(), nn.Conv2d(3, 4, (2, 3), bias=False),
                        nn.Flatten(), nn.Linear(24, 5), nn.LayerNorm(5), nn.Linear(5, 2)).eval()
    for tensor in cnn[1].weight, cnn[1].bias, cnn[1].running_mean, cnn[1].running_var, cnn[6].weight:
        tensor.uniform_(0.2, 2)
    named, images, rows = Named(), torch.randn(2, 2, 8, 8), torch.randn(2, 3)
    save_file(cnn.state_dict(), "cnn.safetensors")
    numpy.savez("named.npz", **named.state_dict())
    resized = nn.functional.interpolate(images, (5, 11), mode="bilinear")
    numpy.savez_compressed("answers.npz", images=images.permute(0, 2, 3, 1), cnn=cnn(images), rows=rows,
                           named=named(rows), resized=resized.permute(0, 2, 3, 1))
    torch.save({"weight": torch.ones(1)}, "pickled.pt")


def wave(shape):
    return (torch.arange(1, numpy.prod(shape) + 1, dtype=torch.float64) ** 1.5 / 7).sin().reshape(shape)


def logits(network, side):
    images = (wave((2, side, side, 3)) + 1) / 2
    standard = (images - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    return network.eval()(standard.float().permute(0, 3, 1, 2))[:, :SHOWN].tolist()


def with_waves(network):
    for name, tensor in network.state_dict().items():
        if tensor.dim() > 1:
            tensor.copy_(wave(tensor.shape) * (2 / tensor[0].numel()) ** 0.5)
        elif tensor.dim() == 1:
            tensor.copy_(wave(tensor.shape) / 4 + name.endswith(("weight", "var")))
    return network


small_networks()
answers = {}
for depth in 18, 50:
    answers[f"waves{depth}"] = logits(with_waves(timm.create_model(f"resnet{depth}", num_classes=SHOWN)), 45)
    answers[f"timm/resnet{depth}.a1_in1k"] = logits(timm.create_model(f"resnet{depth}.a1_in1k", pretrained=True), 224)
with open("resnets.json", "w") as file:
    json.dump(answers, file)
