"""One module an optimiser. Each is found here, and serves every objective that it suits."""
