"""torch-levenberg-marquardt, stopped at the very step at which each network is good enough."""

import time

import torch
import torch_levenberg_marquardt as tlm

GIVE_UP = 20.0  # seconds for one network


def seconds_to_reach(goal: float, data: tuple, batch: int, members: int, seed: int) -> float:
    """Training time alone: the test error that decides when to stop is measured off the clock."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x, y, x_test, y_test = (torch.tensor(a, dtype=torch.float32, device=device) for a in data)
    torch.manual_seed(seed)
    total = 0.0
    for _ in range(members):
        started = time.perf_counter()
        layers = torch.nn.Linear(x.shape[1], 25), torch.nn.Tanh(), torch.nn.Linear(25, 1)
        network = torch.nn.Sequential(*layers).to(device)
        trainer = tlm.training.LevenbergMarquardtModule(network, solve_method="cholesky")
        spent, error = time.perf_counter() - started, float("inf")
        while error > goal:
            if spent > GIVE_UP:
                return float("inf")
            started = time.perf_counter()
            rows = torch.randint(len(y), (batch,), device=device)
            trainer.training_step(x[rows], y[rows, None])
            spent += time.perf_counter() - started
            with torch.no_grad():
                error = float(((network(x_test)[:, 0] - y_test) ** 2).mean() / y_test.var())
        total += spent
    return total
