"""Every line of each registers.h, and each emulated reset value, against the vendors' SVD files."""

import os
import re
import zipfile
from collections import defaultdict
from functools import cache
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree

import pytest

from darter.build.boards import FOLDER, load_board, load_target, target_names
from darter.hil.emulator import chip_of
from darter.hil.emulator.registers import Peripheral, RegisterMap

pytest.importorskip("pyocd", reason="pyOCD, which ships the SVD files, is not installed")

# ST describes the F405, F407, F415 and F417 by one map, which pyOCD ships under this name.
SVD_OF = {
    "stm32f4": "STM32F41x.svd",
    "px4flow": "STM32F41x.svd",
    "nrf52840": "nrf52840.svd",
    "rp2040": "RP2040.svd",
}
HEADERS = sorted({path.parent.name for path in FOLDER.glob("*/registers.h")} - {"common"})

# The SVD file has 0xC00000, which is outside the register's ten bits. RM0090 has 0xC0.
SVD_ERRATA = {"USART_SR"}


def _svd_text(folder):
    """From the folder that DARTER_SVD names, if it has the file, and otherwise from pyOCD."""
    name = SVD_OF[folder]
    if (own := Path(os.environ.get("DARTER_SVD", os.devnull), name)).is_file():
        return own.read_bytes()
    with zipfile.ZipFile(files("pyocd.debug.svd") / "svd_data.zip") as archive:
        if name not in archive.namelist():
            pytest.skip(f"pyOCD lacks {name}: set DARTER_SVD to a folder with the vendor's")
        return archive.read(name)


def _number(element, tag, default="0"):
    text = element.findtext(tag, default).lower()
    return int(text, 16 if text.startswith("0x") else 10)


def _registers(parent, prefix="", start=0):
    for element in parent:
        if element.tag in ("register", "cluster"):
            for index in range(_number(element, "dim", "1")):
                name = prefix + element.findtext("name").replace("[%s]", str(index))
                offset = start + _number(element, "addressOffset")
                offset += index * _number(element, "dimIncrement")
                if element.tag == "cluster":
                    yield from _registers(element, f"{name}_", offset)
                else:
                    yield name, offset, element


def _mask(field):
    if field.find("bitOffset") is not None:
        return (2 ** _number(field, "bitWidth") - 1) << _number(field, "bitOffset")
    ends = re.findall(r"\d+", field.findtext("bitRange", ""))
    high, low = map(int, ends) if ends else (_number(field, "msb"), _number(field, "lsb"))
    return 2 ** (high + 1) - 2**low


def _register_facts(name, offset, register):
    yield ("OFFSET", name), offset
    yield ("RESET", name), _number(register, "resetValue")
    joined = defaultdict(int)  # ST lists some fields a bit at a time, as PLLM0 to PLLM5
    for field in register.iter("field"):
        field_name = f"{name}_{field.findtext('name')}"
        yield ("BITS", field_name), _mask(field)
        joined[field_name.rstrip("0123456789")] |= _mask(field)
        for choice in field.iter("enumeratedValue"):
            yield ("CHOICE", f"{field_name}_{choice.findtext('name')}"), _number(choice, "value")
    yield from ((("BITS", field_name), mask) for field_name, mask in joined.items())


@cache
def svd(folder):
    """The values that each kind and name has, in the instances that the name may stand for."""
    root = ElementTree.fromstring(_svd_text(folder))
    peripherals = {element.findtext("name"): element for element in root.iter("peripheral")}
    facts = defaultdict(set)
    for name, peripheral in peripherals.items():
        facts["BASE", f"{name}_BASE"].add(_number(peripheral, "baseAddress"))
        for line in peripheral.iter("interrupt"):
            line_name = line.findtext("name").removesuffix("_IRQ").upper()
            facts["IRQ", f"{line_name}_IRQ"].add(_number(line, "value"))
        registers = peripherals[peripheral.get("derivedFrom", name)].find("registers")
        for register in _registers(() if registers is None else registers):
            for (kind, rest), value in _register_facts(*register):
                for prefix in (name, re.sub(r"(?<=^GPIO).|\d$", "", name)):
                    facts[kind, f"{prefix}_{rest}".upper()].add(value)
    return dict(facts)


def disagreements(registers, facts):
    return [
        name
        for name, kind in registers.kinds.items()
        if facts.get((kind.replace("BITS", "BIT").replace("BIT", "BITS"), name.upper()))
        != {getattr(registers, name)}
    ]


@pytest.mark.parametrize("folder", HEADERS)
def test_every_definition_is_the_vendors(folder):
    header = f"{folder}/registers.h"
    registers = RegisterMap(header)
    assert len(registers.kinds) == len(re.findall(r"#define \w+ ", (FOLDER / header).read_text()))
    wrong = disagreements(registers, svd(folder))
    if ("BASE", "APPROTECT_BASE") not in svd(folder):  # pyOCD's copy predates the nRF52840's lock
        wrong = [name for name in wrong if not re.match("APPROTECT|UICR.*HWDISABLED", name)]
    assert wrong == []


def test_a_wrong_definition_would_be_noticed():
    registers = RegisterMap("stm32f4/registers.h")
    registers.USART_CR1_UE >>= 1
    assert disagreements(registers, svd("stm32f4")) == ["USART_CR1_UE"]


def _descendants(kind):
    return [found for child in kind.__subclasses__() for found in (child, *_descendants(child))]


@pytest.mark.parametrize("folder", ["stm32f4", "nrf52840", "rp2040"])
def test_emulated_registers_reset_to_the_vendors_values(folder):
    module = "_stm32f4" if folder == "stm32f4" else folder
    chip = import_module(f"darter.hil.emulator.chips.{module}")
    resets = {
        f"{kind.prefix}_{name}": value
        for kind in _descendants(Peripheral)
        if kind.__module__ == chip.__name__
        for name, value in getattr(kind, "registers", {}).items()
        if kind.prefix != "APPROTECT"
    }
    facts = svd(folder)
    assert len(resets) > 30
    assert {
        name for name, value in resets.items() if value not in facts["RESET", name]
    } <= SVD_ERRATA


def test_the_cores_registers_are_where_pyocd_has_them():
    core = import_module("pyocd.coresight.cortex_m").CortexM
    registers = RegisterMap("common/registers.h")
    commands = (files("pyocd.commands") / "values.py").read_text("utf-8")
    theirs = {
        "NVIC_ISER": core.NVIC_ICER0 - 0x80,
        "NVIC_ICPR": core.NVIC_ICPR0,
        "VTOR": core.VTOR,
        "AIRCR": core.NVIC_AIRCR,
        "CFSR": int(re.search(r"CFSR = (\w+)", commands)[1], 0),
        "CPACR": core.CPACR,
    }
    offsets = [name for name, kind in registers.kinds.items() if kind == "OFFSET"]
    assert {name[4:]: registers.PPB_BASE + getattr(registers, name) for name in offsets} == theirs
    assert registers.PPB_AIRCR_SYSRESETREQ == core.NVIC_AIRCR_SYSRESETREQ
    assert registers.PPB_CPACR_CP10 | registers.PPB_CPACR_CP11 == core.CPACR_CP10_CP11_MASK


def test_the_addresses_that_flashing_reads_are_the_vendors():
    def address(folder, peripheral, register):
        [base] = svd(folder)["BASE", f"{peripheral}_BASE"]
        [offset] = svd(folder)["OFFSET", f"{peripheral}_{register}"]
        return base + offset

    nordic = load_board("nrf52840").flashing
    assert nordic.chip_id.address == address("nrf52840", "FICR", "INFO_PART")
    assert nordic.bootloader_word_at == address("nrf52840", "UICR", "NRFFW0")
    st = load_board("stm32f405").flashing
    assert st.chip_id.address == address("stm32f4", "DBG", "DBGMCU_IDCODE")


def test_every_board_with_an_image_has_an_emulator():
    boards = [board for board in map(load_target, target_names()) if hasattr(board, "cpu")]
    assert len({chip_of(board) for board in boards}) == len(boards) >= 3
