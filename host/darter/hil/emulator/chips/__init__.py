"""A module for each emulated board, named as in firmware/boards, which defines `Board`."""
