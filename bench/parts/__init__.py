"""One module for each part of the benchmark. Each has `measure(hosts, results, rounds)`."""
