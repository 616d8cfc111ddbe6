"""The paper's daily model in JAGS, with its 4 chains, 1,000 + 1,000 warm-up and 10,000 draws."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

MODEL = """model {
  for (j in 1:4) { beta[j] ~ dnorm(0, 1e-6) }
  sigma ~ dunif(0.001, 100)
  x[1] ~ dnorm(first, 1 / sigma^2)
  for (i in 2:n) {
    x[i] ~ dnorm(beta[1] + beta[2] * x[i - 1] + beta[3] * light[i] + beta[4] * flow[i], 1 / sigma^2)
  }
  for (i in 1:n) { y[i] ~ dnorm(x[i], 1 / 0.21^2) }
}"""
SCRIPT = """model in model.bug
data in data.R
compile, nchains(4)
parameters in start.R
initialize
adapt 1000
update 1000
monitor beta
monitor sigma
update 10000
coda *
"""


def refit(y: np.ndarray, light: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """The draws of the four coefficients and of sigma, a row for each."""

    def dump(**arrays) -> str:
        cells = {name: ", ".join(map(str, np.ravel(values))) for name, values in arrays.items()}
        return "".join(
            f"{name} <- c({text.replace('nan', 'NA')})\n" for name, text in cells.items()
        )

    files = {
        "model.bug": MODEL,
        "data.R": dump(y=y, light=light, flow=flow, n=len(y), first=y[0]),
        "start.R": dump(beta=[0.2, 0.9, 0, 0], sigma=0.15, x=np.where(np.isnan(y), y[0], y)),
        "script": SCRIPT,
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        subprocess.run(["jags", "script"], cwd=folder, check=True, capture_output=True)
        chains = [np.loadtxt(path, usecols=1) for path in Path(folder).glob("CODAchain*.txt")]
    return np.hstack([chain.reshape(5, -1) for chain in chains])
