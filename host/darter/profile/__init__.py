"""What a frame costs: instructions, cycles, time and energy."""
