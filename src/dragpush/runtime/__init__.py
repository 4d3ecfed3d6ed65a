"""What every layer stands on: kernels, sparse rows, the weight table, threads and errors."""
