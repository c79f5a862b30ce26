"""From tables to firmware: toolchains, boards, images and flashing."""
