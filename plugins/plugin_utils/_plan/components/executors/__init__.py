"""One file for each value of `slipway_executor`. Each has `EXECUTOR`, an instance of `..executor.Executor`."""
