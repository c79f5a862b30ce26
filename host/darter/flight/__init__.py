"""Flight under the guard: its limits, a simulated quadrotor, and the ways onto a vehicle."""
