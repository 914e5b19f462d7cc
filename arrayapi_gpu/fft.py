"""The standard's `fft` extension."""
