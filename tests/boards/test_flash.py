"""darter flash, against stand-ins for the chips. No hardware is ever looked for."""

import shutil
import subprocess
from pathlib import Path
from unittest.mock import MagicMock, create_autospec

import pytest

from boards.chips_at_rest import RestingChip, Stm32Rom
from boards.kit import SMALL, boot, each_board, firmware_of, tables_of
from conftest import invoke
from darter.build import formats
from darter.build.flash import dfu, serial, uf2
from hil.rigs import on_pty, responder

pyocd = pytest.importorskip("pyocd", reason="the `flash` extra is not installed")


@pytest.fixture(scope="module")
def image_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    return lambda board, kind="bin": firmware_of(board).save(folder)[kind]


@pytest.fixture(autouse=True)
def probes(monkeypatch):
    """The connected probes: none, unless a test adds some."""
    from pyocd.probe.aggregator import DebugProbeAggregator

    connected = []

    def find(unique_id=None):
        return [probe for probe in connected if (unique_id or "") in probe.unique_id]

    monkeypatch.setattr(DebugProbeAggregator, "get_all_connected_probes", find)
    monkeypatch.setattr(uf2, "MOUNTS", [])
    return connected


def failure(*arguments):
    result = invoke(arguments)
    assert result.exit_code == 1, result.output
    return result.stderr


def holds_image(chip):
    data = firmware_of(chip.board.name).image.data
    return chip.flash[: len(data)] == data


class TestImages:
    @each_board
    def test_a_dry_run_needs_no_board(self, darter, board):
        result = darter("flash", "--board", board, "--dry-run", *SMALL)
        assert not result["written"]
        assert f"{firmware_of(board).flash_bytes:,} bytes" in " ".join(result["plan"])

    @pytest.mark.parametrize("kind", ["elf", "bin", "hex", "uf2"])
    def test_a_wrong_or_broken_file_is_refused(self, refusal, image_of, tmp_path, kind):
        image, broken = image_of("rp2040", kind), tmp_path / f"broken.{kind}"
        assert "for rp2040, not nrf52840" in refusal("flash", "--board", "nrf52840", image)
        for length in (0, 3, 30, 1000, 5120):
            broken.write_bytes(image.read_bytes()[:length])
            assert str(broken) in refusal("flash", "--board", "rp2040", broken)

    def test_a_mistyped_name_is_refused(self, refusal):
        assert "does not exist" in refusal("flash", "--board", "rp2040", "firmwear.uf2")

    def test_build_options_with_an_image_are_refused(self, refusal, image_of):
        assert "--set" in refusal("flash", "--board", "rp2040", image_of("rp2040"), *SMALL)

    def test_a_route_that_the_board_lacks_is_refused(self, refusal):
        assert "by probe, not uf2" in refusal("flash", "--board", "nrf52840", "--via", "uf2")

    def test_a_hex_file_survives_a_text_editor(self, image_of, tmp_path):
        path, firmware = tmp_path / "saved.txt", firmware_of("nrf52840")
        text = image_of("nrf52840", "hex").read_text().lower().replace("\n", " \r\n")
        path.write_bytes(f"{text}\r\n".encode("utf-8-sig"))
        assert formats.read_image(path, firmware.board) == firmware.image


class TestRomBootloader:
    @pytest.fixture
    def rom(self, monkeypatch):
        monkeypatch.setattr(serial, "PARITY", "N")  # a pty refuses any other
        return Stm32Rom()

    @pytest.fixture
    def arguments(self, rom, image_of):
        with on_pty(lambda data: rom.respond(data)) as port:
            yield [
                "flash",
                "--board",
                "stm32f405",
                image_of("stm32f405", "hex"),
                "--port",
                port.name,
            ]

    def test_it_writes_verifies_and_greets_the_board(self, darter, rom, arguments):
        rom.put(0x080E0000, b"settings")
        result = darter(*arguments)
        assert (result["verified"], result["confirmed"]) == (True, True)
        assert holds_image(rom)
        assert rom.erased == list(range(-(-result["bytes"] // 16384)))
        assert rom.read(0x080E0000, 8) == b"settings"

    def test_its_own_firmware_is_replaced_without_asking(self, darter, rom, arguments):
        rom.put(rom.origin, firmware_of("stm32f405", 64).image.data)
        assert f"{tables_of(64).hash:08x}" in darter(*arguments)["replaced"]
        assert holds_image(rom)

    def test_other_firmware_is_kept(self, refusal, rom, arguments):
        rom.put_program(rom.origin)
        assert "--overwrite" in refusal(*arguments)
        assert not rom.erased

    def test_other_firmware_is_replaced_when_asked(self, darter, rom, arguments):
        rom.put_program(rom.origin)
        darter(*arguments, "--overwrite")
        assert holds_image(rom)

    def test_a_crazyflies_bootloader_is_never_written_over(self, refusal, rom, arguments):
        rom.put_program(rom.origin)
        rom.put_program(0x08004000)
        assert "has a bootloader" in refusal(*arguments, "--overwrite")
        assert not rom.erased

    def test_another_chip_is_refused(self, refusal, rom, arguments):
        rom.product = 0x410
        assert "0x410, not 0x413" in refusal(*arguments)
        assert not rom.erased

    def test_a_bad_cell_is_found_and_the_image_is_not_started(self, rom, arguments):
        rom.stuck_at = 0x2B
        assert "differs from the image at 0x0800002b" in failure(*arguments)
        assert rom.port is None

    def test_a_protected_chip_is_named(self, rom, arguments):
        rom.protected = True
        assert "protected" in failure(*arguments)

    def test_silence_says_how_to_enter_the_bootloader(self, refusal, rom, arguments, monkeypatch):
        monkeypatch.setattr(serial, "TIMEOUT_S", 0.02)
        rom.respond = lambda data: b""
        assert "BOOT0" in refusal(*arguments)


class TestProbe:
    """pyOCD's own sessions, targets and memory maps, with the wire to the chip cut out."""

    @pytest.fixture
    def attach(self, probes, monkeypatch):
        from pyocd.core.session import Session
        from pyocd.flash import loader
        from pyocd.probe.debug_probe import DebugProbe

        def attach(name, locked=False):
            chip = RestingChip(name)
            probe = MagicMock(DebugProbe, unique_id=f"probe{len(probes)}", description="A probe")
            probe.create_associated_board.return_value = probe.associated_board_info = None
            probes.append(probe)

            def open_session(session, init_board=True):
                assert session.options["auto_unlock"] is False
                target = session.target
                for method, effect in {
                    "is_locked": lambda: locked,
                    "read32": lambda address: int.from_bytes(chip.read(address, 4), "little"),
                    "read_memory_block8": lambda address, size: list(chip.read(address, size)),
                    "reset_and_halt": lambda: None,
                    "reset": chip.start,
                }.items():
                    setattr(
                        target, method, create_autospec(getattr(target, method), side_effect=effect)
                    )

                def add_data(address, data):
                    for place in (address, address + len(data) - 1):
                        assert target.memory_map.get_region_for_address(place).is_flash
                    chip.put(address, b"\xff" * len(data))
                    fake.return_value.commit.side_effect = lambda: chip.program(address, data)
                    return fake.return_value

                fake.return_value.add_data.side_effect = add_data

            fake = create_autospec(real_loader)
            monkeypatch.setattr(loader, "MemoryLoader", fake)
            monkeypatch.setattr(Session, "open", open_session)
            return chip

        real_loader = loader.MemoryLoader
        return attach

    @each_board
    def test_it_writes_verifies_and_greets_the_board(self, darter, attach, image_of, board):
        chip = attach(board)
        with on_pty(chip.respond) as port:
            image = image_of(board, "elf")
            result = darter("flash", "--board", board, image, "--via", "probe", "--port", port.name)
        assert (result["verified"], result["confirmed"]) == (True, True)
        assert holds_image(chip)

    def test_a_nordic_bootloader_is_never_written_over(self, refusal, attach, image_of):
        chip = attach("nrf52840")
        chip.put_program(0)
        chip.words[0x10001014] = 0xE0000
        message = refusal("flash", "--board", "nrf52840", image_of("nrf52840"), "--overwrite")
        assert "has a bootloader" in message
        assert not holds_image(chip)

    def test_a_locked_chip_is_not_erased(self, refusal, attach, image_of):
        attach("nrf52840", locked=True)
        assert "locked" in refusal("flash", "--board", "nrf52840", image_of("nrf52840"))

    def test_another_chip_is_refused(self, refusal, attach, image_of):
        attach("nrf52840").words[0x10000100] = 0x52832
        assert "0x52832" in refusal("flash", "--board", "nrf52840", image_of("nrf52840"))

    def test_there_must_be_exactly_one_probe(self, darter, refusal, attach, image_of):
        arguments = ["flash", "--board", "nrf52840", image_of("nrf52840")]
        assert "no debug probe" in refusal(*arguments)
        attach("nrf52840")
        attach("nrf52840")
        assert "probe0, probe1" in refusal(*arguments)
        assert not darter(*arguments, "--probe", "e1")["confirmed"]


class TestDfu:
    LISTING = (
        'Found DFU: [0483:df11] ver=2200, devnum=2, cfg=1, intf=0, path="3-2", alt=0, '
        'name="@Internal Flash  /0x08000000/04*016Kg,01*064Kg,07*128Kg", serial="1"\n'
    )

    @pytest.fixture
    def chip(self, monkeypatch):
        chip = RestingChip("stm32f405")
        chip.listing = self.LISTING

        def dfu_util(command, **options):
            if "--list" in command:
                return subprocess.CompletedProcess(command, 0, chip.listing, "")
            address, *rest = command[command.index("--dfuse-address") + 1].split(":")
            if "--download" in command:
                chip.program(int(address, 0), command[-1].read_bytes())
            else:
                with command[-1].open("xb") as file:
                    file.write(chip.read(int(address, 0), int(rest[0])))
            if "leave" in rest:
                chip.start()
            return subprocess.CompletedProcess(command, 0, "", "")

        monkeypatch.setattr(dfu, "subprocess", MagicMock(run=dfu_util))
        monkeypatch.setattr(dfu, "shutil", MagicMock(shutil))
        return chip

    def test_it_writes_verifies_and_starts_the_board(self, darter, chip, image_of):
        result = darter("flash", "--board", "stm32f405", image_of("stm32f405"), "--via", "dfu")
        assert result["verified"]
        assert holds_image(chip)
        assert chip.port

    @pytest.mark.parametrize(
        ("listing", "cause"),
        [("", "BOOT0"), (LISTING * 2, "several"), (LISTING.replace("07*", "03*"), "lacks")],
    )
    def test_there_must_be_one_chip_of_the_right_kind(
        self, refusal, chip, image_of, listing, cause
    ):
        chip.listing = listing
        assert cause in refusal(
            "flash", "--board", "stm32f405", image_of("stm32f405"), "--via", "dfu"
        )
        assert not holds_image(chip)


class TestDrive:
    @pytest.fixture
    def mount(self, tmp_path, monkeypatch):
        monkeypatch.setattr(uf2, "MOUNTS", [str(tmp_path / "*")])

        def mount(name, board_id="RPI-RP2"):
            (tmp_path / name).mkdir()
            info = f"UF2 Bootloader v3.0\r\nModel: Raspberry Pi RP2\r\nBoard-ID: {board_id}\r\n"
            (tmp_path / name / "INFO_UF2.TXT").write_text(info)
            return tmp_path / name

        return mount

    def test_it_finds_the_drive_and_claims_only_what_it_checked(self, darter, mount, image_of):
        other, drive = mount("FEATHER", "nRF52840-Feather-revD"), mount("RPI-RP2")
        result = darter("flash", "--board", "rp2040", image_of("rp2040", "elf"))
        assert (result["verified"], result["confirmed"]) == (False, False)
        assert (drive / "darter.uf2").read_bytes() == image_of("rp2040", "uf2").read_bytes()
        assert [path.name for path in other.iterdir()] == ["INFO_UF2.TXT"]

    def test_a_board_that_runs_other_tables_afterwards_is_a_failure(self, mount, image_of):
        mount("RPI-RP2")
        target, _ = boot(firmware_of("rp2040", 64), tables_of(64))
        with on_pty(responder(target.client.stream)) as port:
            message = failure("flash", "--board", "rp2040", image_of("rp2040"), "--port", port.name)
        assert f"tables {tables_of(64).hash:08x}" in message

    def test_there_must_be_one_drive_of_the_right_kind(self, refusal, mount, image_of, tmp_path):
        arguments = ["flash", "--board", "rp2040", image_of("rp2040")]
        assert "BOOTSEL" in refusal(*arguments)
        assert "no INFO_UF2.TXT" in refusal(*arguments, "--drive", tmp_path)
        assert "belongs to 'RP2350'" in refusal(*arguments, "--drive", mount("NEWER", "RP2350"))
        mount("ONE"), mount("TWO")
        assert "several" in refusal(*arguments)
        assert not list(Path(tmp_path).rglob("*.uf2"))
