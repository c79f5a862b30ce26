"""Bytes as C source."""

_PER_LINE = 16


def c_array(name: str, block: bytes) -> str:
    """The definition of a constant, 4-byte aligned array. It needs <stdint.h>."""
    lines = (
        "    0x" + block[start : start + _PER_LINE].hex(",").replace(",", ", 0x") + ",\n"
        for start in range(0, len(block), _PER_LINE)
    )
    return f"_Alignas(4) const uint8_t {name}[{len(block)}] = {{\n{''.join(lines)}}};\n"
