"""Response curves learned without a law: network ensembles and their baselines."""
