"""Power and energy a frame: from a meter's trace, a live PPK2, or an estimate."""
