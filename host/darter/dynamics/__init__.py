"""Neural ODEs fitted by gradient matching: of any time series, and of insects in flight."""
