"""From price bars to indicators, walk-forward signals, trades and their figures."""
