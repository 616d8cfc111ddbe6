"""R's ranger and randomForest, run through Rscript."""

import io
import shutil
import subprocess

import pandas as pd

READ = "d <- read.csv(file('stdin')); train <- d[d$test == 0, -1]; test <- d[d$test == 1, -1]\n"
FITS = {
    "ranger": "predict(ranger(y ~ ., train, 1000, m, min.node.size = n, num.threads = 2), test,"
    " num.threads = 2)$predictions",
    "randomForest": "predict(randomForest(train[-1], train$y, ntree = 1000, mtry = m,"
    " nodesize = n), test)",
}
GRID = """library({0})
r2 <- c(); seconds <- system.time(for (m in 3:12) for (n in 1:10)
  r2 <- c(r2, 1 - mean(({1} - test$y)^2) / mean((test$y - mean(test$y))^2)))[3]
write.csv(data.frame(seconds, r2), row.names = FALSE)"""
ONE = """library(randomForest); set.seed(1)
f <- randomForest(train[-1], train$y, ntree = 1000, mtry = {0}, nodesize = {1}, importance = TRUE)
r2 <- 1 - mean((predict(f, test) - test$y)^2) / mean((test$y - mean(test$y))^2)
f <- randomForest(d[-(1:2)], d$y, ntree = 1000, mtry = {0}, nodesize = {1}, importance = TRUE)
write.csv(data.frame(predictor = names(d)[-(1:2)], r2,
  unscaled = importance(f, 1, scale = FALSE)[, 1],
  scaled = importance(f, 1)[, 1]), row.names = FALSE)"""


def installed(package: str) -> bool:
    line = ["Rscript", "-e", f"library({package})"]
    return (
        bool(shutil.which("Rscript")) and not subprocess.run(line, capture_output=True).returncode
    )


def grid(package: str, table: pd.DataFrame) -> pd.DataFrame:
    """The paper's 100 settings. `table` has test (0 or 1), y, and then the predictors."""
    return _run(GRID.format(package, FITS[package]), table)


def one_forest(table: pd.DataFrame, mtry: int, nodesize: int) -> pd.DataFrame:
    """The test R2, and the importances on all the rows."""
    return _run(ONE.format(mtry, nodesize), table)


def _run(script: str, table: pd.DataFrame) -> pd.DataFrame:
    line, rows = ["Rscript", "-e", READ + script], table.to_csv(index=False)
    done = subprocess.run(line, input=rows, capture_output=True, text=True, check=True)
    return pd.read_csv(io.StringIO(done.stdout))
