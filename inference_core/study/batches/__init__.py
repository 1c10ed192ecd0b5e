"""One job on many inputs: in this process, in several, or on a Dask cluster."""
