"""Forecasts of chlorophyll from a dated record, and how well they would have done."""

from jaxphyto.forecast.inflow import Discharge, WaterBalance
from jaxphyto.forecast.kalman import Steps, log_likelihood
from jaxphyto.forecast.scores import scores

__all__ = ["Discharge", "Steps", "WaterBalance", "log_likelihood", "scores"]
