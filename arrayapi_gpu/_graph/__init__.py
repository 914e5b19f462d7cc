"""Tensors, the expressions pending behind them, and how those become kernel launches."""
