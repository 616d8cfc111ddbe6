"""The tied-weight autoencoder in PyTorch, one start at a time."""

import numpy as np
import torch


def train(cells: np.ndarray, validation: np.ndarray, rates: np.ndarray, batch: int) -> float:
    """The final validation loss. `rates` has a row of learning rates for each epoch."""
    cells, validation = (torch.tensor(each, dtype=torch.float32) for each in (cells, validation))
    features = cells.shape[1]
    outer, inner = (
        torch.nn.init.xavier_uniform_(torch.empty(s)) for s in [(features, 100), (100, 2)]
    )
    biases = [torch.zeros(size) for size in (100, 2, 100, features)]
    adam = torch.optim.Adam([each.requires_grad_() for each in (outer, inner, *biases)], fused=True)

    def loss(rows: torch.Tensor) -> torch.Tensor:
        codes = torch.addmm(biases[1], torch.addmm(biases[0], rows, outer).tanh(), inner)
        restored = torch.addmm(biases[3], torch.addmm(biases[2], codes, inner.T).tanh(), outer.T)
        return (restored - rows).square().mean(0).sqrt().sum()

    for own in rates:
        for rate, rows in zip(own, cells[torch.randperm(len(cells))].split(batch), strict=False):
            adam.param_groups[0]["lr"] = float(rate)
            adam.zero_grad()
            loss(rows).backward()
            adam.step()
    return loss(validation).item()
